#pragma once

#include <cstddef>
#include <span>

#include "validation/document/yaml.hpp"
#include "validation/rules/rule_context.hpp"

namespace crdgate {

/// Rules about how several documents go together. Only the command line sees those.
extern const RuleGroup bundle_rules;

/// Reports each document that was lost for lack of a `---`, or with `only_crds`, each such CRD.
void check_separators(std::span<const YamlWarning> yaml_warnings, bool only_crds, FindingSink& sink);

void flag_differing_copy(const Crd& crd, std::string_view other_location, FindingSink& sink);

/// For an object that is of none of the CRDs: the one whose group and kind it misses by a slip, or null.
const Crd* crd_meant_by(const Value& object, std::span<const Crd* const> crds);
void flag_near_miss(const Value& object, const Crd& meant, FindingSink& sink);

/// Does nothing for an object that is no Role or ClusterRole.
void check_role(const Value& object, std::span<const Crd* const> crds, FindingSink& sink);
/// `certificates` are cert-manager's among the inputs.
void check_ca_injection(const Crd& crd, std::span<const Value* const> certificates, FindingSink& sink);

/// What a Secret can hold.
inline constexpr std::size_t helm_release_limit = std::size_t{1} << 20U;
void flag_helm_release_size(const Crd& crd, FindingSink& sink);

}  // namespace crdgate
