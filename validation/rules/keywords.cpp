#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/ratcheting.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule keyword_unsupported{
    "keyword-unsupported",
    Category::invalid,
    Severity::error,
    "A schema uses a part of JSON Schema that CRDs do not have.",
    "These are `$ref`, `id`, `definitions`, `dependencies`, `patternProperties`, `additionalItems`, "
    "a list as `items`, `uniqueItems: true`, `type: \"null\"`, "
    "and `x-kubernetes-preserve-unknown-fields: false`.",
    {.bad = R"(
type: array
items: {type: string}
uniqueItems: true
)",
     .good = R"(
type: array
items: {type: string}
x-kubernetes-list-type: set
)"},
};

constexpr Rule keyword_misplaced{
    "keyword-misplaced",
    Category::invalid,
    Severity::error,
    "A keyword is used where the API server does not allow it.",
    "`additionalProperties` cannot be combined with `properties`, the root cannot be nullable, "
    "a resource's own `apiVersion`, `kind` and `metadata` cannot embed a resource, "
    "and the status subresource limits the keywords of the root.",
    {.bad = R"(
type: object
properties:
  size: {type: integer}
additionalProperties: false
)",
     .good = R"(
type: object
properties:
  size: {type: integer}
)"},
};

constexpr Rule keyword_ignored{
    "keyword-ignored",
    Category::defect,
    Severity::warning,
    "A constraint does not apply to the field's type.",
    "The API server accepts it but never enforces it.",
    {.bad = R"(
type: array
items: {type: string}
maxLength: 3
)",
     .good = R"(
type: array
items: {type: string}
maxItems: 3
)"},
};

void check_type(RuleContext& in, const Node& node) {
  constexpr std::array<std::string_view, 6> types{"object",  "string",  "array",
                                                  "integer", "boolean", "number"};
  const std::string_view type = node.schema.type;
  if (type.empty() || std::ranges::find(types, type) != types.end()) return;
  if (type == "null") {
    in.flag(keyword_unsupported, node.place(Keyword::type), "the type null is not supported",
            "Use nullable: true.");
    return;
  }
  const auto suggestion = nearest(type, types);
  in.flag(type_unknown, node.place(Keyword::type), fmt::format("{} is not a type", quote(type)),
          suggestion ? fmt::format("Did you mean {}?", quote(*suggestion))
                     : "Use string, integer, number, boolean, array or object.");
}

void check_support(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  const auto unsupported = [&](Keyword keyword, std::string_view form, const char* fix) {
    if (!s.has(keyword)) return;
    in.flag(keyword_unsupported, node.place(keyword),
            fmt::format("{}{} is not supported", name_of(keyword), form), fix);
  };
  unsupported(Keyword::ref, "", "Replace it with the schema that it refers to.");
  unsupported(Keyword::definitions, "", "Write each schema where it is used.");
  unsupported(Keyword::id, "", "Remove it.");
  unsupported(Keyword::additional_items, "", "Remove it.");
  unsupported(Keyword::dependencies, "", "Use a CEL rule, or anyOf with required.");
  unsupported(Keyword::pattern_properties, "", "Use additionalProperties, with a CEL rule for the keys.");
  unsupported(Keyword::unique_items, ": true", "Use x-kubernetes-list-type: set.");
  if (!s.items) unsupported(Keyword::items, " as a list", "Give one schema for all the elements.");
  if (!s.preserve_unknown_fields && in.has(Feature::structural_schemas)) {
    unsupported(Keyword::preserve_unknown_fields, ": false", "Remove it.");
  }
}

/// Versions that share a schema are all restricted if any of them has the status subresource.
bool is_restricted_by_status(const Crd& crd, const Version& version) {
  if (version.has_status()) return true;
  if (std::ranges::none_of(crd.versions, &Version::has_status)) return false;
  return crd.v1beta1 ? crd.v1beta1->shared.schema != nullptr
                     : &version == &crd.versions.front() && crd.has_merged_schemas;
}

void check_root_under_status(RuleContext& in, const Node& node) {
  const auto refuse = [&](Keyword keyword) {
    in.flag(
        keyword_misplaced, node.place(keyword),
        fmt::format("with the status subresource, the root cannot have {} as written here", name_of(keyword)),
        "Remove it, or move it under spec or status, which are validated separately.");
  };
  const auto forbid = [&](Keyword keyword) {
    if (node.schema.has(keyword)) refuse(keyword);
  };
  for (const Keyword keyword : {Keyword::all_of, Keyword::any_of, Keyword::one_of, Keyword::negation,
                                Keyword::default_value, Keyword::enumeration, Keyword::min_properties,
                                Keyword::max_properties, Keyword::additional_properties, Keyword::dialect}) {
    forbid(keyword);
  }
  // Only an empty `definitions` or `patternProperties` is left: keyword-unsupported reports any other.
  for (const Keyword keyword : {Keyword::definitions, Keyword::pattern_properties}) {
    if (!node.schema.has(keyword) && node.schema.source.has(name_of(keyword))) refuse(keyword);
  }
  if (in.has(Feature::structural_schemas)) {
    forbid(Keyword::embedded_resource);
    forbid(Keyword::int_or_string);
  }
  if (in.has(Feature::list_types)) forbid(Keyword::list_map_keys);
  if (in.has(Feature::map_types)) forbid(Keyword::map_type);
  if (node.schema.type != "object" || !in.has(Feature::root_type_under_status)) forbid(Keyword::type);
}

bool is_in_resource_field(const Node& node) {
  return node.parent != nullptr && (node.is_resource_field() || is_in_resource_field(*node.parent));
}

void check_placement(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  if (!s.properties.empty() && s.has(Keyword::additional_properties) && s.allows_additional != true) {
    in.flag(keyword_misplaced, node.place(Keyword::additional_properties),
            "additionalProperties cannot be combined with properties",
            "Keep one of the two. Undeclared fields are pruned without it.");
  }
  if (s.embedded_resource && is_in_resource_field(node)) {
    in.flag(keyword_misplaced, node.place(Keyword::embedded_resource),
            "a resource cannot be embedded in another's apiVersion, kind or metadata",
            "Remove x-kubernetes-embedded-resource.");
  }
  if (!node.is_root()) return;
  if (s.nullable && in.has(Feature::nullable)) {
    in.flag(keyword_misplaced, node.place(Keyword::nullable), "the root cannot be nullable",
            "Remove nullable.");
  }
  if (is_restricted_by_status(in.crd, node.version)) check_root_under_status(in, node);
}

void check_keywords_match_type(RuleContext& in, const Node& node) {
  if (node.in_combinator() || node.schema.type.empty()) return;
  const auto only_for = [&](std::string_view type, std::initializer_list<Keyword> keywords) {
    for (const Keyword keyword : keywords) {
      if (!node.schema.has(keyword) || node.pruning->may_be(type)) continue;
      in.flag(keyword_ignored, node.place(keyword),
              fmt::format("{} has no effect on the type {}", name_of(keyword), quote(node.schema.type)),
              "Use the keyword for that type, or move this one to the schema that it is meant for.");
    }
  };
  only_for("string", {Keyword::pattern, Keyword::min_length, Keyword::max_length});
  only_for("integer", {Keyword::minimum, Keyword::maximum, Keyword::multiple_of});
  only_for("array", {Keyword::min_items, Keyword::max_items, Keyword::items});
  only_for("object",
           {Keyword::min_properties, Keyword::max_properties, Keyword::required, Keyword::properties});
}

void check_keywords(RuleContext& in, const Node& node) {
  check_type(in, node);
  check_support(in, node);
  check_placement(in, node);
  check_keywords_match_type(in, node);
}

}  // namespace

constexpr Rule type_unknown{
    "type-unknown",
    Category::invalid,
    Severity::error,
    "A `type` is not one of the six OpenAPI types.",
    "They are `string`, `integer`, `number`, `boolean`, `array` and `object`.",
    {.bad = "type: bool", .good = "type: boolean"},
};

const RuleGroup keyword_rules{
    .title = "Keywords",
    .rules = {&type_unknown, &keyword_unsupported, &keyword_misplaced, &keyword_ignored},
    .check_node = check_keywords};

}  // namespace crdgate
