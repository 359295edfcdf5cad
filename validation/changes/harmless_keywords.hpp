#pragma once

#include <optional>

#include "validation/changes/change.hpp"

namespace crdgate {

/// Describes how a keyword differs, for one that the comparison has found no risk in. `proof` is the
/// prover's, if it took one. `name` is the field's. The members of `properties` and `required`, and CEL
/// rules, are not covered.
std::optional<Change> describe_keyword(const Schema& before, const Schema& after, Keyword keyword,
                                       std::string_view name, std::optional<Proof> proof);

/// An enum can gain values in the same update in which it loses others.
std::optional<Change> describe_gained_values(const Schema& before, const Schema& after);

}  // namespace crdgate
