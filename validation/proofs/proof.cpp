#include "validation/proofs/proof.hpp"

namespace crdgate {

std::string_view name_of(Proof proof) {
  switch (proof) {
    case Proof::no_effect: return "no-effect";
    case Proof::loosened: return "loosened";
    case Proof::new_field: return "new-field";
    case Proof::unused_version: return "unused-version";
    case Proof::enumerated: return "enumerated";
    case Proof::implied: return "implied";
    case Proof::by_cases: break;
  }
  return "by-cases";
}

ProofBudget::ProofBudget(WorkMeter& job)
    : meter_({.expired =
                  [this, &job] {
                    job.spend(WorkMeter::steps_between_clock_checks);
                    spent_ += WorkMeter::steps_between_clock_checks;
                    if (spent_ > most_proof_steps) throw Spent();
                    return false;
                  },
              .lacks_memory = job.limits().lacks_memory}) {}

}  // namespace crdgate
