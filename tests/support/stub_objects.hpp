#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "tests/support/stub_server.hpp"

namespace crdgate::test {

/// An API server that stores widgets named w0, w1 and so on, each with a `.spec.size` of 1 until it is
/// written. A test can hold its lists up, spoil its answers, and hold its watch cache back.
class StubObjects {
 public:
  /// Sees each list and watch first, and returns true if it has answered it.
  using Interceptor = std::function<bool(const Peer::Request&, Peer&)>;

  /// `answer_others` sees each request that is not about widgets.
  explicit StubObjects(std::size_t count, Interceptor intercept = {}, Interceptor answer_others = {});
  ~StubObjects() { release(); }

  const StubServer& server() const { return server_; }
  /// How many lists and watches so far have this text in their request line.
  std::size_t lists_with(std::string_view text) const;

  /// Pages that start at this object or later wait for `release`.
  void hold_from(std::size_t number) { held_from_ = number; }
  void release() { held_from_ = SIZE_MAX; }

  std::size_t revision() const;
  void set_size(std::size_t number, int size);
  /// Moves the revision on, as any write in the cluster does.
  void write_other_kind();
  /// The cache, and so every watch, sees no later write.
  void stall_cache();

  /// Without etcd's progress notifications, the cache stays at the last write of a widget.
  std::atomic<bool> notifies_progress = true;

 private:
  struct Write {
    std::size_t revision;
    std::size_t number;
    int size;
  };

  void answer(const Peer::Request& request, Peer& peer);
  void answer_watch(std::size_t from, std::size_t seconds, Peer& peer) const;
  std::size_t cache_revision() const;
  std::string widget(std::size_t number, std::size_t revision) const;
  std::string page(std::size_t first, std::size_t end, std::size_t total, std::size_t revision) const;

  const std::size_t count_;
  const Interceptor intercept_;
  const Interceptor answer_others_;
  std::atomic<std::size_t> held_from_ = SIZE_MAX;
  mutable std::mutex mutex_;
  std::vector<std::string> lists_;
  std::vector<Write> writes_;
  std::size_t revision_;
  std::size_t stalled_at_ = SIZE_MAX;
  StubServer server_;
};

}  // namespace crdgate::test
