#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <optional>
#include <string>
#include <thread>

#include "server/telemetry/event.hpp"
#include "server/telemetry/metric_family.hpp"
#include "system/mutex.hpp"

namespace crdgate {

class ApiClient;

/// Writes Events to the namespace `default`, where Kubernetes keeps those of cluster-scoped objects.
class EventRecorder {
 public:
  /// `client` must outlive this.
  explicit EventRecorder(ApiClient& client);

  /// For something that has happened: an equal Event has its count raised. It returns at once, and another
  /// thread writes. If too many are waiting, this one is dropped.
  void post(Event event);

  /// For a state: an equal Event is left as it is. It blocks, and tells whether the Event now exists.
  bool ensure(const Event& event, const std::stop_token& stop);

  MetricFamilies metric_families() const;

 private:
  /// Nothing once a stop is requested and no Event is left.
  std::optional<Event> await_event(const std::stop_token& stop);
  void drain(const std::stop_token& stop);
  bool write(const Event& event, bool raises_count, const std::stop_token& stop);

  ApiClient& client_;
  std::atomic<std::size_t> written_ = 0;
  std::atomic<std::size_t> failed_ = 0;
  std::atomic<std::size_t> dropped_ = 0;
  std::atomic<bool> is_failing_ = false;
  Mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Event> queue_ GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace crdgate
