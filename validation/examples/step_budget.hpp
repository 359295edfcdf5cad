#pragma once

#include <cstddef>

#include "validation/document/value.hpp"
#include "validation/document/work_meter.hpp"

namespace crdgate::examples {

/// Ends a search by a count of steps, so that what it finds does not depend on the machine.
class StepBudget {
 public:
  StepBudget()
      : meter_({.expired = [this] {
          spent_ += WorkMeter::steps_between_clock_checks;
          return false;
        }}) {}
  StepBudget(const StepBudget&) = delete;
  StepBudget& operator=(const StepBudget&) = delete;

  WorkMeter& meter() { return meter_; }
  std::size_t spent() const { return spent_; }

  /// Replaces what was left of the last allowance.
  void allow(std::size_t steps) { end_ = spent_ + steps; }
  bool has_room() const { return spent_ < end_; }

  /// For the copies that one try makes of an object, which no validator counts.
  void charge(const Value& value) {
    meter_.spend(4 + (value.text().size() / 64));
    for (const Value& item : value.items()) charge(item);
    for (const Member& member : value.members()) {
      meter_.spend(member.key.size() / 64);
      charge(member.value);
    }
  }

 private:
  std::size_t spent_ = 0;
  std::size_t end_ = 0;
  WorkMeter meter_;
};

}  // namespace crdgate::examples
