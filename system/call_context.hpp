#pragma once

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

#include "system/deadline.hpp"
#include "validation/document/work_meter.hpp"

namespace crdgate {

/// What ends a call to the cluster early, much like Go's context. A bare Deadline converts to one.
struct CallContext {
  CallContext(Deadline until, std::stop_token stop_token = {}, Limits job_limits = {})
      : deadline(until), stop(std::move(stop_token)), limits(std::move(job_limits)) {}

  /// The same, but ending after `time` at the latest.
  CallContext within(std::chrono::steady_clock::duration time) const;

  /// Both throw a ClusterError of kind `cancelled` once a stop is requested.
  void throw_if_stopped() const;
  void sleep(std::chrono::milliseconds time) const;

  Deadline deadline;
  std::stop_token stop;
  /// Checked while an answer is parsed, so any call may throw JobStopped if they are set.
  Limits limits;
};

/// How often to look at a stop token during a wait that cannot be interrupted.
inline constexpr std::chrono::milliseconds stop_poll_interval{20};

/// Returns false as soon as a stop is requested, and true after `time` otherwise.
bool sleep_unless_stopped(const std::stop_token& stop, std::chrono::steady_clock::duration time);

/// A mutex that may be held during I/O, because each thread waits for it only as long as its context allows.
class CallMutex {
 public:
  /// False at the deadline. Throws ClusterError if stopped.
  [[nodiscard]] bool try_lock(const CallContext& context);
  void unlock();

 private:
  std::mutex mutex_;
  std::condition_variable_any unlocked_;
  bool is_locked_ = false;
};

}  // namespace crdgate
