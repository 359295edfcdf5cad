#pragma once

#include <array>

#include "validation/rules/inspection.hpp"

namespace crdgate {

extern const Family decoding_rules;
extern const Family release_rules;
extern const Family name_rules;
extern const Family scope_rules;
extern const Family version_rules;
extern const Family conversion_rules;
extern const Family structure_rules;
extern const Family keyword_rules;
extern const Family list_rules;
extern const Family default_rules;
extern const Family cel_rules;
extern const Family pruning_rules;
extern const Family satisfiability_rules;
extern const Family string_rules;
extern const Family scale_rules;
extern const Family column_rules;
extern const Family update_rules;
extern const Family tolerance_rules;
extern const Family advice_rules;

/// The families that look at one CRD, in the order of the manual.
inline constexpr std::array crd_families{
    &decoding_rules,   &release_rules,   &name_rules,           &scope_rules,  &version_rules,
    &conversion_rules, &structure_rules, &keyword_rules,        &list_rules,   &default_rules,
    &cel_rules,        &pruning_rules,   &satisfiability_rules, &string_rules, &scale_rules,
    &column_rules,     &update_rules,    &tolerance_rules,      &advice_rules};

/// Those that made any of the findings.
std::vector<const Family*> families_behind(const Findings& findings);

/// Runs them with one walk of the schemas. Some `invalid` findings may yet be lifted: see tolerance.hpp.
void inspect(Inspection& inspection, std::span<const Family* const> families);

}  // namespace crdgate
