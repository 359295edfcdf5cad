#pragma once

#include <array>

#include "validation/rules/rule_context.hpp"

namespace crdgate {

extern const RuleGroup decoding_rules;
extern const RuleGroup release_rules;
extern const RuleGroup name_rules;
extern const RuleGroup scope_rules;
extern const RuleGroup version_rules;
extern const RuleGroup conversion_rules;
extern const RuleGroup structure_rules;
extern const RuleGroup keyword_rules;
extern const RuleGroup list_rules;
extern const RuleGroup default_rules;
extern const RuleGroup cel_rules;
extern const RuleGroup cel_pitfall_rules;
extern const RuleGroup pruning_rules;
extern const RuleGroup satisfiability_rules;
extern const RuleGroup string_rules;
extern const RuleGroup scale_rules;
extern const RuleGroup column_rules;
extern const RuleGroup client_rules;
extern const RuleGroup update_rules;
extern const RuleGroup ratcheting_rules;
extern const RuleGroup advice_rules;
extern const RuleGroup surprise_rules;
extern const RuleGroup convention_rules;

extern const Rule stored_version_removed;
extern const Rule bound_outside_format;

/// The groups that look at one CRD, in the order of the manual.
inline constexpr std::array crd_rule_groups{
    &decoding_rules,   &release_rules,     &name_rules,      &scope_rules,          &version_rules,
    &conversion_rules, &structure_rules,   &keyword_rules,   &list_rules,           &default_rules,
    &cel_rules,        &cel_pitfall_rules, &pruning_rules,   &satisfiability_rules, &string_rules,
    &scale_rules,      &column_rules,      &client_rules,    &update_rules,         &ratcheting_rules,
    &advice_rules,     &surprise_rules,    &convention_rules};

bool is_list_of_conditions(const Node& node);

/// The groups that made any of the findings.
std::vector<const RuleGroup*> groups_behind(const Findings& findings);

/// Runs the groups with one walk of the schemas. Some `invalid` findings may yet be lifted: see
/// ratcheting.hpp.
void inspect(RuleContext& context, std::span<const RuleGroup* const> groups);

}  // namespace crdgate
