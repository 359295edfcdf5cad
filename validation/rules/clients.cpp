#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/built_in_names.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule group_built_in{
    "group-built-in",
    Category::defect,
    Severity::error,
    "The group and a served version are those of a built-in API.",
    "The CRD becomes established, but the built-in API takes every request for that version, "
    "and answers 404.",
    {.part = Part::crd,
     .bad = R"(
metadata:
  name: widgets.networking.k8s.io
  annotations: {api-approved.kubernetes.io: unapproved}
spec: {group: networking.k8s.io}
)",
     .good = R"(
metadata:
  name: widgets.a.networking.k8s.io
  annotations: {api-approved.kubernetes.io: unapproved}
spec: {group: a.networking.k8s.io}
)"},
};

constexpr Rule root_list_named_items{
    "root-list-named-items",
    Category::defect,
    Severity::error,
    "The root declares a list named `items`.",
    "Clients take an object that has it for a List. kubectl can neither create it nor show it.",
    {.part = Part::root,
     .bad = R"(
type: object
properties:
  items:
    type: array
    items: {type: string}
)",
     .good = R"(
type: object
properties:
  entries:
    type: array
    items: {type: string}
)"},
};

constexpr Rule status_subresource_uneven{
    "status-subresource-uneven",
    Category::defect,
    Severity::warning,
    "A served version declares `status`, but lacks the status subresource that another has.",
    "A controller's writes to `/status` get a 404 through it, and any client can overwrite the status.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: string}
  - name: v2
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: string}
)",
     .good = R"(
versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: string}
  - name: v2
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          status: {type: string}
)"},
};

constexpr Rule empty_list_not_stored{
    "empty-list-not-stored",
    Category::defect,
    Severity::warning,
    "The CRD's `spec` has an empty list that the API server does not store.",
    "The installed CRD never equals the manifest. "
    "`kubectl apply` says `configured` every time, and GitOps tools show it as out of sync.",
    {.part = Part::spec, .bad = "names: {shortNames: []}", .good = "names: {shortNames: [wg]}"},
};

constexpr Rule cel_rule_repeated{
    "cel-rule-repeated",
    Category::defect,
    Severity::warning,
    "One schema lists the same CEL rule twice.",
    "Server-side apply keys that list by the rule's text, and refuses the CRD. "
    "Generators repeat a rule that stands on both a field and its type.",
    {.bad = R"(
type: integer
x-kubernetes-validations:
  - rule: self > 0
  - rule: self > 0
    message: Too small.
)",
     .good = R"(
type: integer
x-kubernetes-validations:
  - rule: self > 0
  - rule: self < 9
    message: Too large.
)"},
};

void check_empty_list(RuleContext& in, const Source& parent, std::string_view key, bool is_empty,
                      Location place) {
  if (!is_empty || !in.options.is_manifest || !parent.has(key)) return;
  place.position = parent[key].position();
  in.flag(empty_list_not_stored, std::move(place),
          fmt::format("an empty {} is not stored, so GitOps tools never see the CRD in sync", key),
          "Remove it.");
}

void check_names_for_clients(RuleContext& in) {
  const Source names = in.crd.source["spec"]["names"];
  check_empty_list(in, names, "shortNames", in.crd.names.short_names.empty(), {"spec.names.shortNames"});
  check_empty_list(in, names, "categories", in.crd.names.categories.empty(), {"spec.names.categories"});
}

void check_version_for_clients(RuleContext& in, const Version& version) {
  check_empty_list(in, version.source, "additionalPrinterColumns", version.columns.empty(),
                   {"spec.versions[*].additionalPrinterColumns", {}, version.name});
  check_empty_list(in, version.source, "selectableFields", version.selectable_fields.empty(),
                   {"spec.versions[*].selectableFields", {}, version.name});
  if (!version.served) return;
  const BuiltInGroup* built_in = built_in_group_named(in.crd.group);
  if (built_in != nullptr && built_in->serves_v1_in(in.options.release) && version.name == "v1") {
    in.flag(
        group_built_in, in.in_spec("group"),
        fmt::format("{}/v1 is a built-in API, so every request for these objects gets a 404", in.crd.group),
        "Use a group of your own.");
  }
  if (!version.schema) return;
  if (const Schema* items = version.schema->property("items"); items != nullptr && items->type == "array") {
    in.flag(
        root_list_named_items, {".items", items->source.position(), version.name},
        "clients take an object with a list named items for a List, so kubectl can neither create nor show it",
        "Rename the field, or move it under spec.");
  }
  if (version.has_status() || version.schema->property("status") == nullptr) return;
  const auto other = std::ranges::find_if(in.crd.versions, &Version::has_status);
  if (other == in.crd.versions.end()) return;
  in.flag(
      status_subresource_uneven,
      {"spec.versions[*].subresources.status", version.source["subresources"].position(), version.name},
      fmt::format("this version lacks the status subresource that {} has, so writes to its /status get a 404",
                  quote(other->name)),
      "Give it subresources: {status: {}}.");
}

void check_schema_lists(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  for (const auto& [keyword, is_empty] : {std::pair{Keyword::required, s.required.empty()},
                                          {Keyword::enumeration, s.enumeration.empty()},
                                          {Keyword::all_of, s.combinators->all_of.empty()},
                                          {Keyword::any_of, s.combinators->any_of.empty()},
                                          {Keyword::one_of, s.combinators->one_of.empty()},
                                          {Keyword::validations, s.cel_rules.empty()}}) {
    if (is_empty && s.has(keyword)) check_empty_list(in, s.source, name_of(keyword), true, node.place());
  }
  std::set<std::string_view> rules;
  for (const CelRule& rule : s.cel_rules) {
    if (rules.insert(rule.rule).second) continue;
    in.flag(cel_rule_repeated, {node.path.field(), rule.source.position(), node.version.name},
            fmt::format("the CEL rule {} is listed twice, so server-side apply refuses the CRD",
                        quote(rule.rule)),
            "Remove one of them.");
  }
}

}  // namespace

const RuleGroup client_rules{.title = "Clients and tools",
                             .rules = {&group_built_in, &root_list_named_items, &status_subresource_uneven,
                                       &empty_list_not_stored, &cel_rule_repeated},
                             .check_crd = check_names_for_clients,
                             .check_version = check_version_for_clients,
                             .check_node = check_schema_lists};

}  // namespace crdgate
