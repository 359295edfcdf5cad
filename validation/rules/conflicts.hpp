#pragma once

#include <map>
#include <string_view>

#include "validation/model/sources.hpp"
#include "validation/rules/rule_context.hpp"

namespace crdgate {

extern const RuleGroup conflict_rules;
extern const Rule name_taken;
extern const Rule name_shadows_other_group;

/// A name that a CRD asks for. A kind clashes only with a kind; plurals, singulars and short names all clash.
struct NameClaim {
  bool is_kind;
  std::string_view name;

  auto operator<=>(const NameClaim&) const = default;
};

/// Each name, with the key under `spec.names` that holds it.
std::map<NameClaim, std::string_view> claims_of(const Names& names);

/// Whether two CRDs of one group could not both have their names accepted.
bool share_a_name(const Names& one, const Names& other);

/// Checks a CRD's new names and conversion Service against what else is installed.
void check_conflicts(const Crd& proposed, const Crd* stored, CrdIndex& installed, FindingSink& sink);

}  // namespace crdgate
