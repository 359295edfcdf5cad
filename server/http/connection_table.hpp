#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <list>

#include "system/deadline.hpp"

namespace crdgate {

/// The open connections of one port: what each waits for and until when, and which to evict for a new one.
/// For one thread.
class ConnectionTable {
 public:
  class Entry;
  static constexpr std::chrono::milliseconds sweep_interval{200};

  explicit ConnectionTable(std::size_t capacity) : capacity_(capacity) {}

  std::size_t size() const { return entries_.size(); }
  bool is_full() const { return size() >= capacity_; }

  /// Call it every `sweep_interval`: if the call is late, the server was slow, and the peers' deadlines are
  /// extended. Returns how many stalled connections it closed.
  std::size_t close_overdue();
  void close_idle(std::chrono::milliseconds for_at_least);
  /// Closes the connection that has kept the server waiting longest, the API server's last. False if that
  /// connection is still in its grace period.
  bool evict_one();

 private:
  std::size_t close_if(const std::function<bool(const Entry&)>& condition);

  std::size_t capacity_;
  std::list<Entry*> entries_;
  Deadline swept_ = std::chrono::steady_clock::now();
};

class ConnectionTable::Entry {
 public:
  /// `close` must make the connection's pending operation fail, later.
  Entry(ConnectionTable& table, std::function<void()> close);
  Entry(const Entry&) = delete;
  Entry& operator=(const Entry&) = delete;
  ~Entry();

  /// The connection is closed after `limit`: as stalled in the middle of a request, or as idle.
  void await_peer(std::chrono::milliseconds limit) { enter(Phase::awaited, deadline_in(limit)); }
  void idle(std::chrono::milliseconds limit) { enter(Phase::idle, deadline_in(limit)); }
  /// The peer is waiting for the server, so there is no limit.
  void serve() { enter(Phase::working, Deadline::max()); }

  /// Marks the peer as the API server, whose connections are evicted last.
  void mark_as_api_server() { is_api_server_ = true; }

 private:
  friend class ConnectionTable;
  enum class Phase { awaited, idle, working };

  void enter(Phase phase, Deadline deadline);
  void close();

  ConnectionTable& table_;
  std::function<void()> close_;
  std::list<Entry*>::iterator place_;
  Phase phase_ = Phase::working;
  Deadline since_;
  Deadline deadline_ = Deadline::max();
  bool is_api_server_ = false;
  bool is_closed_ = false;
};

}  // namespace crdgate
