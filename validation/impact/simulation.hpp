#pragma once

#include "validation/changes/change_index.hpp"
#include "validation/changes/plan.hpp"
#include "validation/impact/cel_simulation.hpp"
#include "validation/impact/harm.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate {

/// Does to stored objects what the API server would after the update, and attributes each loss and violation
/// to the changes that cause it. A violation that an object had before is no harm.
class UpdateSimulator {
 public:
  /// All of these must outlive the simulator.
  UpdateSimulator(const Plan& plan, const PlannedScan& scan, const VersionPair& pair, Validator& validator,
                  WorkMeter& meter);

  /// Throws JobStopped. An object that is past any other limit is unchecked for every change.
  Harms simulate(Value object);

 private:
  class Run;

  Harms simulate_within_limits(Value object);

  const Plan& plan_;
  const PlannedScan& scan_;
  const VersionPair& pair_;
  Validator& validator_;
  WorkMeter& meter_;
  ChangeIndex index_;
  RuleSimulator rules_;
};

}  // namespace crdgate
