#include "validation/rules/ratcheting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

constexpr Rule schema_not_structural{
    "schema-not-structural",
    Category::defect,
    Severity::warning,
    "The schema is not structural, which the API server tolerates only for the sake of v1beta1.",
    "It is left out of OpenAPI, so `kubectl explain` and server-side apply lack it, "
    "and the CRD cannot be created through v1: not on 1.22 or later, and not in a restore there.",
    {.part = Example::Part::crd,
     .bad = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec:
  versions: null
  version: v1
  validation:
    openAPIV3Schema:
      properties: {spec: {}}
)",
     .good = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec:
  versions: null
  version: v1
  validation:
    openAPIV3Schema:
      type: object
      properties:
        spec: {type: object}
)",
     .policy = "kubeVersion: '1.21'"},
};

bool is_structural_fault(const Finding& finding) {
  return std::ranges::count(structure_rules.rules, finding.rule) > 0;
}

/// Pruning, defaults and the `x-kubernetes-` keywords all work from a structural schema.
bool needs_structure(const Crd& crd, const RuleOptions& options) {
  if (!options.release.has(Feature::structural_schemas)) return false;
  bool needed = !crd.preserve_unknown_fields;
  walk_schemas(crd, [&](const Node& node) {
    const Schema& s = node.schema;
    const bool lists =
        options.release.has(Feature::list_types) && (s.has(Keyword::list_type) || !s.list_map_keys.empty());
    const bool cel = options.release.has(Feature::cel_rules) && !s.cel_rules.empty();
    needed = needed || s.default_value != nullptr || s.embedded_resource || s.int_or_string ||
             s.has(Keyword::preserve_unknown_fields) || lists || cel;
  });
  return needed;
}

/// Puts one warning in the place of all the structural faults.
void fold_structural_faults(Findings& findings, const RuleOptions& options) {
  const auto first = std::ranges::find_if(findings, is_structural_fault);
  const auto count = std::ranges::count_if(findings, is_structural_fault);
  if (options.release.has(Feature::structural_schemas)) {
    first->message = fmt::format("the schema is not structural, in {}; here, {}", count_of(count, "place"),
                                 first->message);
    first->rule = &schema_not_structural;
  }
  std::erase_if(findings, is_structural_fault);
}

}  // namespace

void apply_ratcheting(Findings& findings, const Crd& crd, const RuleOptions& options,
                      const std::function<const Findings&()>& stored_findings) {
  const auto lift = [&](const Rule& rule, bool by_v1beta1) {
    const auto is_of_rule = [&](const Finding& finding) { return finding.rule == &rule; };
    if (std::ranges::none_of(findings, is_of_rule)) return;
    if ((by_v1beta1 && options.through_v1beta1) || std::ranges::any_of(stored_findings(), is_of_rule)) {
      std::erase_if(findings, is_of_rule);
    }
  };
  for (const Rule* rule : {&schema_missing, &type_unknown, &preserve_unknown_fields_set}) lift(*rule, true);
  for (const Rule* rule :
       {&default_has_unknown_field, &set_item_not_atomic, &list_key_optional, &review_version_unknown}) {
    lift(*rule, false);
  }
  if (std::ranges::any_of(findings, is_structural_fault) && !needs_structure(crd, options) &&
      (options.through_v1beta1 || std::ranges::any_of(stored_findings(), is_structural_fault))) {
    fold_structural_faults(findings, options);
  }
}

const RuleGroup ratcheting_rules{.title = "Left over from v1beta1", .rules = {&schema_not_structural}};

}  // namespace crdgate
