#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace crdgate {

/// The work cannot be finished within a limit, which the message names.
class LimitExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The job's time or memory has run out. Unlike LimitExceeded, this is no fault of the value at hand, so the
/// job cannot go on with the next one.
class JobStopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The core has no clock and does not measure memory, so the caller of a job does both. Each may be empty.
struct Limits {
  std::function<bool()> expired;
  /// Whether the job cannot have the memory that it holds and this many bytes more. It may wait for them.
  std::function<bool(std::size_t)> lacks_memory;

  /// For one step that takes megabytes and cannot call `WorkMeter::spend`. Throws JobStopped.
  void make_room(std::size_t bytes) const {
    if (lacks_memory && lacks_memory(bytes)) throw JobStopped("out of memory");
  }
};

/// Counts the work of a job, and checks its limits at intervals. Any loop that may run long, or allocate
/// much, must call `spend`.
class WorkMeter {
 public:
  /// How often `Limits::expired` is asked.
  static constexpr std::size_t steps_between_clock_checks = 2048;

  explicit WorkMeter(Limits limits = {}) : limits_(std::move(limits)) {}

  /// A step is roughly the cost of visiting one value. Throws JobStopped.
  void spend(std::size_t steps = 1) {
    since_memory_check_ += steps;
    if (since_memory_check_ >= steps_between_memory_checks) check_limits();
  }

  const Limits& limits() const { return limits_; }

  /// A full vector grows in one step, which holds its old elements and the new ones together. Throws
  /// JobStopped.
  template <typename Element>
  void make_room_in(const std::vector<Element>& list) const {
    if (list.size() == list.capacity()) limits_.make_room(2 * list.size() * sizeof(Element));
  }

 private:
  static constexpr std::size_t steps_between_memory_checks = 128;

  void check_limits() {
    since_clock_check_ += std::exchange(since_memory_check_, 0);
    limits_.make_room(0);
    if (since_clock_check_ < steps_between_clock_checks) return;
    since_clock_check_ = 0;
    if (limits_.expired && limits_.expired()) throw JobStopped("timed out");
  }

  Limits limits_;
  std::size_t since_memory_check_ = 0;
  std::size_t since_clock_check_ = 0;
};

}  // namespace crdgate
