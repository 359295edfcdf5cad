#pragma once

#include <cstddef>
#include <functional>
#include <stdexcept>
#include <utility>

namespace crdgate {

/// The work cannot be finished within a limit, which the message names.
class LimitExceeded : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Lets a caller that has a clock stop the core, which has none.
class Budget {
 public:
  Budget() = default;
  explicit Budget(std::function<bool()> expired) : expired_(std::move(expired)) {}

  /// Counts work, in steps of roughly the cost of visiting one value. Throws LimitExceeded once time is up.
  void spend(std::size_t steps = 1) {
    unchecked_ += steps;
    if (unchecked_ < steps_between_checks) return;
    unchecked_ = 0;
    if (expired_ && expired_()) throw LimitExceeded("the time allowed ran out");
  }

 private:
  static constexpr std::size_t steps_between_checks = 2048;

  std::function<bool()> expired_;
  std::size_t unchecked_ = 0;
};

}  // namespace crdgate
