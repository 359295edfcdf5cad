#include "validation/impact/cel_simulation.hpp"

#include <algorithm>

#include "validation/proofs/cel_reads.hpp"

namespace crdgate {

RuleSimulator::RuleSimulator(const VersionPair& pair, Validator& validator)
    : pair_(pair), validator_(validator) {
  if (pair.kind != VersionPair::Kind::in_use) return;
  std::unordered_set<const CelRule*> rules;
  for (std::size_t id = 0; id < pair.diff.changes.size(); ++id) {
    for (const CelRule* rule : pair.diff.changes[id].cel_rules) {
      changes_by_rule_[rule].push_back(id);
      rules.insert(rule);
    }
  }
  if (!rules.empty()) selection_.emplace(*pair.after->schema, std::move(rules));
}

void RuleSimulator::simulate(const Value& before, const Value& after, std::span<const std::size_t> altered,
                             Harms& harms) {
  if (!selection_) return;
  const auto is_rule_change = [&](std::size_t id) {
    return pair_.diff.changes[id].alteration == Alteration::none;
  };
  const auto candidates_for = [&](const Violation& violation) {
    ChangeIds ids = changes_by_rule_.at(violation.rule);
    std::erase_if(
        ids, [&](std::size_t id) { return !is_rule_change(id) && !std::ranges::binary_search(altered, id); });
    return ids;
  };

  for (const Write write : {Write::restore, Write::metadata_update}) {
    Known under_old_rules;
    Known without_alterations;
    const Violations unchecked =
        run(write, after, *pair_.after, &*selection_, [&](const Violation& violation) {
          ChangeIds causes = candidates_for(violation);
          if (std::ranges::none_of(causes, is_rule_change)) {
            if (causes.empty() || occurs(violation, write, before, *pair_.before, nullptr, under_old_rules))
              return;
          } else if (causes.size() > 1 &&
                     occurs(violation, write, before, *pair_.after, &*selection_, without_alterations)) {
            std::erase_if(causes, std::not_fn(is_rule_change));
          }
          for (const std::size_t cause : causes) {
            Harm& harm = harms[cause];
            harm.note_place(violation.path);
            harm.invalid = harm.invalid || write == Write::restore;
            if (write == Write::metadata_update) harm.frozen = harm.status_frozen = true;
          }
        });
    for (const Violation& constraint : unchecked) {
      for (const std::size_t cause : candidates_for(constraint)) harms[cause].unchecked = constraint.detail;
    }
  }
}

/// Passes each violation to `visit`, and returns what could not be checked.
Violations RuleSimulator::run(Write write, const Value& object, const Version& version,
                              const RuleSelection* only, const std::function<void(const Violation&)>& visit) {
  ViolationSink sink = ViolationSink::passing_to(visit);
  check_rules_for(write, object, version, only, validator_, sink);
  return sink.take().unchecked;
}

bool RuleSimulator::occurs(const Violation& violation, Write write, const Value& object,
                           const Version& version, const RuleSelection* only, Known& known) {
  if (!known) {
    known.emplace();
    run(write, object, version, only, [&](const Violation& other) { known->push_back(hash_of(other)); });
    std::ranges::sort(*known);
  }
  return std::ranges::binary_search(*known, hash_of(violation));
}

/// Equal for the same rule at the same value, under either schema.
std::size_t RuleSimulator::hash_of(const Violation& violation) {
  const auto [text, is_new] = texts_.try_emplace(violation.rule);
  if (is_new) text->second = normalized_text(*violation.rule);
  return std::hash<std::string>()(violation.path + ' ' + text->second);
}

}  // namespace crdgate
