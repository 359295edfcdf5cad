#include "validation/impact/cel_simulation.hpp"

#include <algorithm>

#include "validation/proofs/cel_reads.hpp"

namespace crdgate {

CelSimulator::CelSimulator(const VersionPair& pair, Validator& validator)
    : pair_(pair), validator_(validator) {
  if (!pair.validates) return;
  for (std::size_t id = 0; id < pair.diff.changes.size(); ++id) {
    const std::vector<const CelRule*>& rules = pair.diff.changes[id].cel_rules;
    for (const CelRule* rule : rules) changes_by_rule_[rule].push_back(id);
    if (!rules.empty()) changes_with_rules_.push_back(id);
  }
}

void CelSimulator::simulate(const Value& before, const Value& after, std::span<const std::size_t> altered,
                            const Exposure& exposure, Harms& harms) {
  const auto applies = [&](std::size_t id) {
    return is_rule_change(id) || std::ranges::binary_search(altered, id);
  };
  if (std::ranges::none_of(changes_with_rules_, applies)) return;
  for (const Write write : {Write::restore, Write::metadata_update}) {
    Known under_old_rules;
    Known without_alterations;
    const Violations unchecked = run(write, after, *pair_.after, [&](const Violation& violation) {
      ChangeIds causes = candidates_for(violation, altered);
      const auto is_new_rule = [&](std::size_t id) { return is_rule_change(id); };
      if (violation.exceeds_write_budget || std::ranges::none_of(causes, is_new_rule)) {
        if (causes.empty() || occurs(violation, write, before, pair_.baseline(), under_old_rules)) return;
      } else if (causes.size() > 1 && occurs(violation, write, before, *pair_.after, without_alterations)) {
        // The new rule is enough alone.
        std::erase_if(causes, std::not_fn(is_new_rule));
      }
      for (const std::size_t cause : causes) {
        Harm& harm = harms[cause];
        harm.note(exposure.of_violation(violation.is_in_status && !violation.exceeds_write_budget),
                  violation.path);
        harm.invalid = harm.invalid || write == Write::restore;
        if (write == Write::metadata_update) harm.frozen = harm.status_frozen = true;
      }
    });
    for (const Violation& rule : unchecked) {
      for (const std::size_t cause : candidates_for(rule, altered)) {
        Gap& gap = harms[cause].gap;
        if (const HarmLevel possible = exposure.of_violation(rule.is_in_status); possible > gap.possible)
          gap = {possible, rule.detail};
      }
    }
  }
}

/// The changes of the violated rule, and those that altered a value which it reads.
ChangeIds CelSimulator::candidates_for(const Violation& violation,
                                       std::span<const std::size_t> altered) const {
  const auto listing = changes_by_rule_.find(violation.rule);
  ChangeIds ids = violation.exceeds_write_budget      ? changes_with_rules_
                  : listing != changes_by_rule_.end() ? listing->second
                                                      : ChangeIds();
  std::erase_if(
      ids, [&](std::size_t id) { return !is_rule_change(id) && !std::ranges::binary_search(altered, id); });
  return ids;
}

/// Passes each violation to `visit`, and returns what could not be checked.
Violations CelSimulator::run(Write write, const Value& object, const Version& version,
                             const std::function<void(const Violation&)>& visit) {
  ViolationSink sink = ViolationSink::passing_to(visit);
  check_rules_for(write, object, version, validator_, sink);
  return sink.take().unchecked;
}

bool CelSimulator::occurs(const Violation& violation, Write write, const Value& object,
                          const Version& version, Known& known) {
  if (!known) {
    known.emplace();
    run(write, object, version, [&](const Violation& other) { known->push_back(hash_of(other)); });
    std::ranges::sort(*known);
  }
  return std::ranges::binary_search(*known, hash_of(violation));
}

/// Equal for the same rule at the same value, under either schema. Which rule passes the cost limit of the
/// write does not matter.
std::size_t CelSimulator::hash_of(const Violation& violation) {
  if (violation.exceeds_write_budget) return 0;
  const auto [text, is_new] = texts_.try_emplace(violation.rule);
  if (is_new) text->second = normalized_text(*violation.rule);
  return std::hash<std::string>()(violation.path + ' ' + text->second);
}

}  // namespace crdgate
