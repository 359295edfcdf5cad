#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule scope_missing{
    "scope-missing",
    Category::invalid,
    Severity::error,
    "`spec.scope` is missing.",
    "It has no default in `apiextensions.k8s.io/v1`.",
    {.part = Part::spec, .bad = "scope: null", .good = "scope: Namespaced"},
};

constexpr Rule scope_missing_for_kubectl{
    "scope-missing-for-kubectl",
    Category::defect,
    Severity::error,
    "A v1beta1 CRD has no `spec.scope`.",
    "The API server would default it to `Namespaced`, but kubectl refuses the file before sending it.",
    {.part = Part::crd,
     .bad = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec: {scope: null, versions: null, version: v1}
)",
     .good = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec:
  scope: Namespaced
  versions: null
  version: v1
)",
     .policy = "kubeVersion: '1.21'"},
};

constexpr Rule scope_unknown{
    "scope-unknown",
    Category::invalid,
    Severity::error,
    "`spec.scope` is neither `Namespaced` nor `Cluster`.",
    "The API server accepts only those two values, which are case-sensitive.",
    {.part = Part::spec, .bad = "scope: Namespace", .good = "scope: Namespaced"},
};

constexpr Rule cluster_scope_in_all{
    "cluster-scope-in-all",
    Category::defect,
    Severity::warning,
    "A cluster-scoped kind is in the category `all`.",
    "`kubectl delete all --all` in any one namespace then deletes every object of the kind in the cluster.",
    {.part = Part::spec,
     .bad = R"(
scope: Cluster
names: {categories: [all]}
)",
     .good = R"(
scope: Namespaced
names: {categories: [all]}
)"},
};

void check_declaration(RuleContext& in) {
  constexpr std::array<std::string_view, 2> scopes{"Namespaced", "Cluster"};
  const std::string fix = "Set spec.scope to Namespaced or Cluster.";
  const Crd& crd = in.crd;
  if (crd.scope.empty()) {
    in.flag(scope_missing, in.in_spec("scope"), "the scope is missing", fix);
  } else if (crd.v1beta1 && crd.v1beta1->scope_omitted) {
    in.flag(scope_missing_for_kubectl, in.in_spec("scope"),
            "the scope is missing, so kubectl refuses the file", fix);
  } else if (std::ranges::find(scopes, crd.scope) == scopes.end()) {
    const auto suggestion = nearest(crd.scope, scopes);
    in.flag(scope_unknown, in.in_spec("scope"), fmt::format("{} is not a scope", quote(crd.scope)),
            suggestion ? fmt::format("Did you mean {}?", quote(*suggestion)) : fix);
  }
}

void check_scope(RuleContext& in) {
  const Crd& crd = in.crd;
  check_declaration(in);
  const auto& requirements = in.options.scopes;
  const auto requirement = std::ranges::find_if(requirements, [&](const ScopeRequirement& candidate) {
    return matches_any(candidate.groups, crd.group);
  });
  if (requirement != requirements.end() && requirement->scope != crd.scope) {
    in.flag(
        scope_against_policy, in.in_spec("scope"),
        fmt::format("the policy requires the scope {} in the group {}", requirement->scope, quote(crd.group)),
        fmt::format("Set spec.scope to {}.", requirement->scope));
  }
  if (crd.scope == "Cluster" && std::ranges::count(crd.names.categories, "all") > 0) {
    in.flag(cluster_scope_in_all, in.in_spec("names.categories"),
            "the kind is cluster-scoped and in the category all, "
            "so kubectl delete all --all in any namespace deletes every object of this kind",
            "Remove all from the categories.");
  }
}

}  // namespace

constexpr Rule scope_against_policy{
    "scope-against-policy",
    Category::defect,
    Severity::error,
    "The scope is not the one that the policy's `scopes` requires for the group.",
    "A scope cannot be changed later, "
    "and a cluster-scoped kind is outside the access rules and quotas of namespaces.",
    {.part = Part::spec, .bad = "scope: Cluster", .good = "scope: Namespaced", .policy = R"(
scopes:
  - groups: ['*.com']
    require: Namespaced
)"},
};

const RuleGroup scope_rules{.title = "Scope",
                            .rules = {&scope_missing, &scope_missing_for_kubectl, &scope_unknown,
                                      &scope_against_policy, &cluster_scope_in_all},
                            .check_crd = check_scope};

}  // namespace crdgate
