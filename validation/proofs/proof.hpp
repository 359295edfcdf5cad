#pragma once

#include <cstddef>
#include <string_view>

#include "validation/document/work_meter.hpp"

// A proof concludes something of every value that a schema could store, with no object at hand. It may fail
// to prove what is true, and the change is then tried on the objects. It must never prove what is false.
//
// Every proof assumes that a stored value met the old schema. A value that did not was invalid already, and
// that is not the doing of the change.
namespace crdgate {

/// Why a change harms no object.
enum class Proof {
  /// No value is pruned, defaulted or validated differently.
  no_effect,
  /// The keyword takes all that it took before, and maybe more.
  loosened,
  /// The old schema pruned the field, so no object has it.
  new_field,
  /// The version holds no objects and has no clients.
  unused_version,
  /// The old schema allowed only a few values, such as those of an enum, and each passes.
  enumerated,
  /// The old constraints imply the new one.
  implied,
  /// The new constraint holds in each case of an old `anyOf` or `oneOf`, or of a CEL rule's conditions.
  by_cases,
};

/// As the JSON report writes it, such as "no-effect".
std::string_view name_of(Proof proof);

/// What the proofs about one CRD may spend in all, in the steps of a WorkMeter.
inline constexpr std::size_t most_proof_steps = 4'000'000;

/// Ends proofs by a count of steps, so that what is proved does not depend on the machine's load.
class ProofBudget {
 public:
  /// The steps count towards the job's limits too. `job` must outlive this.
  explicit ProofBudget(WorkMeter& job);
  ProofBudget(const ProofBudget&) = delete;
  ProofBudget& operator=(const ProofBudget&) = delete;

  /// For use inside `attempt` only.
  WorkMeter& meter() { return meter_; }

  /// What `proof()` returns, or an empty result if the budget or another limit ends it. Throws JobStopped.
  template <typename Attempt>
  auto attempt(const Attempt& proof) -> decltype(proof()) {
    if (spent_ > most_proof_steps) return {};
    try {
      return proof();
    } catch (const LimitExceeded&) {
      return {};
    } catch (const Spent&) {
      return {};
    }
  }

 private:
  /// It is no LimitExceeded, which a Validator would take for the fault of one constraint.
  struct Spent {};

  std::size_t spent_ = 0;
  WorkMeter meter_;
};

}  // namespace crdgate
