#pragma once

#include "validation/changes/plan.hpp"
#include "validation/impact/cel_simulation.hpp"
#include "validation/impact/change_index.hpp"
#include "validation/impact/harm.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate {

/// Does to a stored object what the API server would after the update, and charges each loss and violation to
/// the changes that cause it. A violation that the object had before is no harm.
class UpdateSimulator {
 public:
  /// All of these must outlive the simulator.
  UpdateSimulator(const Plan& plan, const VersionPair& pair, Validator& validator, WorkMeter& meter);

  /// `before` is the object at the pair's old version, pruned and defaulted. Throws LimitExceeded.
  Harms simulate(const Value& before, const Exposure& exposure);

  /// The changes of defaults that would make the object invalid or frozen if its values that equal the old
  /// defaults were not stored. `known` is what `simulate` has found. Throws LimitExceeded.
  ChangeIds harmful_if_default_is_not_stored(const Value& before, const Harms& known,
                                             const std::function<bool(const Change&)>& may_be_unstored);

 private:
  class Run;

  Value updated(Value object);
  Harms simulate_view(const Value& stored, const Exposure& exposure);

  const Plan& plan_;
  const VersionPair& pair_;
  Validator& validator_;
  WorkMeter& meter_;
  ChangeIndex index_;
  CelSimulator rules_;
  /// The changes that have a `former_default`.
  ChangeIds former_defaults_;
};

}  // namespace crdgate
