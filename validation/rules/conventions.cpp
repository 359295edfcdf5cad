#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule version_stored_at_once{
    "version-stored-at-once",
    Category::advice,
    Severity::info,
    "An update adds a version, and makes it the storage version in the same step.",
    "The version enters `status.storedVersions` at once. "
    "From then on the API server refuses the earlier CRD, so the release cannot be rolled back.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
)",
     .good = R"(
versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
)",
     .before = R"(
versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
)"},
};

constexpr Rule spec_optional{
    "spec-optional",
    Category::advice,
    Severity::info,
    "`spec` has required fields, but is optional itself.",
    "`required` is checked only in an object that is there, so a resource with no `spec` is accepted.",
    {.part = Part::root,
     .bad = R"(
type: object
properties:
  spec:
    type: object
    required: [owner]
    properties:
      owner: {type: string}
)",
     .good = R"(
type: object
required: [spec]
properties:
  spec:
    type: object
    required: [owner]
    properties:
      owner: {type: string}
)"},
};

constexpr Rule status_without_subresource{
    "status-without-subresource",
    Category::advice,
    Severity::info,
    "The schema has `status`, but no version has the status subresource.",
    "A controller's writes to `/status` get a 404. If it writes the whole object, "
    "each change of the status raises `metadata.generation`, and any editor can overwrite the status.",
    {.part = Part::version,
     .bad = R"(
schema:
  openAPIV3Schema:
    properties:
      status: {type: string}
)",
     .good = R"(
subresources: {status: {}}
schema:
  openAPIV3Schema:
    properties:
      status: {type: string}
)"},
};

constexpr Rule conditions_unkeyed{
    "conditions-unkeyed",
    Category::advice,
    Severity::info,
    "A list of conditions is not keyed by `type`.",
    "Server-side apply then treats the list as one value, so two controllers erase each other's conditions.",
    {.bad = R"(
type: object
properties:
  conditions:
    type: array
    items:
      type: object
      required: [type]
      properties:
        type: {type: string}
        status: {type: string}
)",
     .good = R"(
type: object
properties:
  conditions:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [type]
    items:
      type: object
      required: [type]
      properties:
        type: {type: string}
        status: {type: string}
)"},
};

constexpr Rule format_lenient{
    "format-lenient",
    Category::advice,
    Severity::info,
    "A `format` checks less than its name suggests, and nothing else constrains the field.",
    "The API server stores values that the controller does not expect. "
    "One that a Go client cannot decode, such as the duration `2d`, fails its whole list.",
    {.bad = R"(
type: integer
format: uint32
)",
     .good = R"(
type: integer
format: uint32
minimum: 0
maximum: 4294967295
)"},
};

constexpr Rule field_names_collide{
    "field-names-collide",
    Category::advice,
    Severity::info,
    "Two fields of one object differ only in letter case, or in `_`, `-` and `.`.",
    "The API server keeps them apart, but generators of clients give both the same identifier.",
    {.bad = R"(
type: object
properties:
  max_size: {type: integer}
  maxSize: {type: integer}
)",
     .good = R"(
type: object
properties:
  min_size: {type: integer}
  maxSize: {type: integer}
)"},
};

constexpr Rule value_not_stored{
    "value-not-stored",
    Category::advice,
    Severity::info,
    "The manifest has a `status`, or a keyword that is false or empty, which the API server does not store.",
    "The installed CRD never equals the manifest. "
    "`kubectl apply` says `configured` every time, and GitOps tools can show it as out of sync.",
    {.bad = R"(
type: string
nullable: false
)",
     .good = "type: string"},
};

constexpr Rule marker_in_description{
    "marker-in-description",
    Category::advice,
    Severity::info,
    "A line of a description is a kubebuilder marker.",
    "controller-gen took it for prose, as it does when the `+` is missing, so the default or the constraint is not in the schema.",
    {.bad = R"(
type: string
description: |-
  The pods to act on.
  kubebuilder:default=All
)",
     .good = R"(
type: string
description: The pods to act on.
default: All
)"},
};

constexpr Rule status_list_required{
    "status-list-required",
    Category::advice,
    Severity::info,
    "`status` requires a list that may be empty.",
    "Go writes a list that was never filled as null. The API server drops the null, and then refuses the status for lack of the list.",
    {.part = Part::version,
     .bad = R"(
subresources: {status: {}}
schema:
  openAPIV3Schema:
    properties:
      status:
        type: object
        required: [pods]
        properties:
          pods: {type: array, items: {type: string}}
)",
     .good = R"(
subresources: {status: {}}
schema:
  openAPIV3Schema:
    properties:
      status:
        type: object
        properties:
          pods: {type: array, items: {type: string}}
)"},
};

constexpr Rule pruning_off{
    "pruning-off",
    Category::advice,
    Severity::info,
    "A CRD has a schema, and `preserveUnknownFields: true`, which is the default in v1beta1.",
    "A misspelt field is stored and ignored. The schema is not published either, so `kubectl explain` shows nothing.",
    {.part = Part::spec, .bad = "preserveUnknownFields: true", .good = "preserveUnknownFields: false"},
};

void flag_not_stored(RuleContext& in, Location place, std::string_view what) {
  in.flag(value_not_stored, std::move(place),
          fmt::format("{} is not stored, so the installed CRD never equals the manifest", what),
          "Remove it.");
}

void check_crd_conventions(RuleContext& in) {
  const bool is_export = !in.crd.metadata()["uid"].is_null();
  if (in.options.is_manifest && !is_export && in.crd.source.has("status"))
    flag_not_stored(in, {"status", in.crd.source["status"].position()}, "the manifest's status");

  const Version* storage = in.crd.storage_version();
  if (in.crd.preserve_unknown_fields && storage != nullptr && storage->schema &&
      in.has(Feature::structural_schemas)) {
    in.flag(pruning_off, in.in_spec("preserveUnknownFields"),
            "unknown fields are kept, so a misspelt one is stored, and kubectl explain shows no fields",
            "Declare every field that is in use, and then set preserveUnknownFields: false.");
  }
  if (in.stored == nullptr || storage == nullptr || in.stored->version(storage->name) != nullptr) return;
  in.flag(
      version_stored_at_once,
      {"spec.versions[*].storage", storage->source["storage"].position(), storage->name},
      "the version is new and already the storage version, so the API server will refuse a rollback to the earlier CRD",
      "Serve it in this release, and make it the storage version in a later one.");
}

void check_version_conventions(RuleContext& in, const Version& version) {
  if (in.options.is_manifest && !version.deprecated && version.source.has("deprecated"))
    flag_not_stored(in,
                    {"spec.versions[*].deprecated", version.source["deprecated"].position(), version.name},
                    "deprecated: false");
  if (!version.served || !version.schema) return;
  const Schema& root = *version.schema;
  if (const Schema* status = root.property("status");
      status != nullptr && std::ranges::none_of(in.crd.versions, &Version::has_status)) {
    in.flag(status_without_subresource, {".status", status->source.position(), version.name},
            "status has no subresource, so writes to /status get a 404, and any editor can overwrite it",
            "Give the version subresources: {status: {}}.");
  }
  const Schema* spec = root.property("spec");
  if (spec == nullptr || spec->required.empty() || spec->default_value != nullptr || root.is_required("spec"))
    return;
  in.flag(spec_optional, {".spec", spec->source["required"].position(), version.name},
          fmt::format("spec requires {}, but an object with no spec at all is accepted",
                      quote(spec->required.front())),
          "Add spec to the root's required list.");
}

/// What a format lets through, and the fix. Both are empty if it holds no surprise.
std::pair<std::string_view, std::string> leniency_of(const Schema& s) {
  if (s.type == "string" && s.pattern.empty()) {
    if (s.format == "duration")
      return {"takes 2d and 1 week, which Go cannot parse as a duration",
              R"(Add the pattern ^([0-9]+(\.[0-9]+)?(ns|us|ms|s|m|h))+$.)"};
    if (s.format == "uri")
      return {"takes /path and a:b, which have no host", "Add a pattern such as ^https?://."};
    if (s.format == "email") return {"takes Name <a@b>", "Add a pattern if you need the bare address."};
    if (s.format == "ipv4")
      return {"takes 010.0.0.1 and ::ffff:10.0.0.1",
              "Add the CEL rule isIP(self) && ip(self).family() == 4."};
  }
  // The API server knows only `int32` and `int64`.
  static const std::map<std::string_view, std::pair<std::int64_t, std::int64_t>> ranges{
      {"int8", {INT8_MIN, INT8_MAX}}, {"int16", {INT16_MIN, INT16_MAX}}, {"uint8", {0, UINT8_MAX}},
      {"uint16", {0, UINT16_MAX}},    {"uint32", {0, UINT32_MAX}},       {"uint", {0, INT64_MAX}},
      {"uint64", {0, INT64_MAX}}};
  const auto range = ranges.find(s.format);
  if (s.type != "integer" || range == ranges.end()) return {};
  const auto [least, most] = range->second;
  const bool has_minimum = s.bounds->minimum >= static_cast<double>(least);
  const bool has_maximum =
      most == INT64_MAX || s.bounds->maximum.value_or(HUGE_VAL) <= static_cast<double>(most);
  if (has_minimum && has_maximum) return {};
  return {
      "is not checked, so integers outside its range are accepted",
      most == INT64_MAX ? "Set minimum: 0." : fmt::format("Set minimum: {} and maximum: {}.", least, most)};
}

void check_field_names(RuleContext& in, const Node& node) {
  std::map<std::string, std::string_view> by_identifier;
  for (const Property& property : node.schema.properties) {
    std::string identifier = lower_case(property.name);
    std::erase_if(identifier, [](char c) { return c == '_' || c == '-' || c == '.'; });
    const auto [first, is_new] = by_identifier.emplace(std::move(identifier), property.name);
    if (is_new) continue;
    in.flag(field_names_collide,
            {node.path.key(property.name).field(), property.schema.source.position(), node.version.name},
            fmt::format("a generated client can give {} and {} the same identifier", quote(first->second),
                        quote(property.name)),
            "Keep only one of them, or rename one.");
  }
}

void check_description(RuleContext& in, const Node& node) {
  if (node.schema.description.find("kubebuilder:") == std::string_view::npos) return;
  for (const std::string_view line : split(node.schema.description, '\n')) {
    const std::string_view text = line.substr(std::min(line.find_first_not_of("+/ \t"), line.size()));
    if (!text.starts_with("kubebuilder:")) continue;
    in.flag(marker_in_description, node.place(Keyword::description),
            fmt::format("the description holds the marker {}, which so has no effect", quote(text)),
            "In the Go source, start its line with // +kubebuilder:, and generate the CRD again.");
  }
}

bool is_required_list_of_status(const Node& node) {
  const Schema& s = node.schema;
  return s.type == "array" && node.edge == Node::Edge::property && node.parent->name == "status" &&
         node.parent->parent->is_root() && node.parent->schema.is_required(node.name) && !s.nullable &&
         s.default_value == nullptr && s.bounds->item_count.min.value_or(0) == 0;
}

void check_field_conventions(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  for (const Keyword keyword : {Keyword::nullable, Keyword::embedded_resource, Keyword::int_or_string,
                                Keyword::exclusive_minimum, Keyword::exclusive_maximum, Keyword::unique_items,
                                Keyword::description, Keyword::title, Keyword::format, Keyword::pattern}) {
    if (in.options.is_manifest && !s.has(keyword) && s.source.has(name_of(keyword)))
      flag_not_stored(in, node.place(keyword), fmt::format("a false or empty {}", name_of(keyword)));
  }
  if (node.in_combinator() || !node.version.served) return;
  check_field_names(in, node);
  check_description(in, node);
  if (is_required_list_of_status(node)) {
    in.flag(status_list_required, node.place(),
            "the list is required, so a Go controller that has not filled it cannot write the status",
            "Make it optional, with omitempty.");
  }
  if (const auto [leniency, fix] = leniency_of(s);
      !fix.empty() && s.enumeration.empty() && s.cel_rules.empty())
    in.flag(format_lenient, node.place(Keyword::format), fmt::format("the format {} {}", s.format, leniency),
            fix);
  if (is_list_of_conditions(node) && s.list_type != "map" && in.has(Feature::list_types)) {
    in.flag(conditions_unkeyed, node.place(),
            "the conditions are not keyed, so two controllers that apply one each erase the other's",
            "Set x-kubernetes-list-type: map and x-kubernetes-list-map-keys: [type].");
  }
}

}  // namespace

bool is_list_of_conditions(const Node& node) {
  const Schema* item = node.schema.items.get();
  return item != nullptr && item->property("type") != nullptr && item->property("status") != nullptr &&
         (node.name == "conditions" || node.name.ends_with("Conditions"));
}

const RuleGroup convention_rules{
    .title = "Advice on API conventions",
    .rules = {&version_stored_at_once, &spec_optional, &status_without_subresource, &conditions_unkeyed,
              &format_lenient, &field_names_collide, &value_not_stored, &marker_in_description,
              &status_list_required, &pruning_off},
    .is_advice = true,
    .check_crd = check_crd_conventions,
    .check_version = check_version_conventions,
    .check_node = check_field_conventions};

}  // namespace crdgate
