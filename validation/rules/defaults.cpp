#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/objects/cel_validation.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/prune.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/rules/ratcheting.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;
using Edge = Node::Edge;

constexpr Rule default_invalid{
    "default-invalid",
    Category::invalid,
    Severity::error,
    "A `default` does not meet its own schema, or a CEL rule in it.",
    "It is checked as written: the defaults of the fields inside it are not filled in first.",
    {.bad = R"(
type: integer
minimum: 1
default: 0
)",
     .good = R"(
type: integer
minimum: 1
default: 1
)"},
};

constexpr Rule default_not_allowed{
    "default-not-allowed",
    Category::invalid,
    Severity::error,
    "A `default` stands where there can be none.",
    "Defaults need v1 and a CRD that prunes, and cannot fill in the root's `apiVersion`, "
    "`kind` or `metadata`.",
    {.part = Part::root,
     .bad = R"(
type: object
properties:
  kind: {type: string, default: Widget}
)",
     .good = R"(
type: object
properties:
  kind: {type: string}
)"},
};

constexpr Rule map_default_invalid{
    "map-default-invalid",
    Category::defect,
    Severity::warning,
    "A `default` below `additionalProperties` does not meet its own schema.",
    "The API server checks no default there. It fills this one in, and then refuses the object for it.",
    {.bad = R"(
type: object
additionalProperties:
  type: object
  properties:
    size: {type: integer, default: big}
)",
     .good = R"(
type: object
additionalProperties:
  type: object
  properties:
    size: {type: integer, default: 3}
)"},
};

/// The nearest `apiVersion`, `kind` or `metadata` of a resource, at or above the node.
const Node* resource_field_above(const Node& node) {
  if (node.is_resource_field()) return &node;
  return node.parent != nullptr ? resource_field_above(*node.parent) : nullptr;
}

bool has_defaults(const Crd& crd) {
  bool found = false;
  walk_schemas(crd, [&](const Node& node) { found = found || node.schema.default_value != nullptr; });
  return found;
}

void check_defaults_allowed(RuleContext& in) {
  const bool refused_by_api =
      in.options.through_v1beta1 && (in.stored == nullptr || !has_defaults(*in.stored));
  if (!refused_by_api && !in.crd.preserve_unknown_fields) return;
  walk_schemas(in.crd, [&](const Node& node) {
    if (node.schema.default_value == nullptr) return;
    in.flag(default_not_allowed, node.place(Keyword::default_value),
            refused_by_api ? "v1beta1 does not allow a default"
                           : "a CRD that preserves unknown fields cannot have a default",
            refused_by_api ? "Move the CRD to apiextensions.k8s.io/v1."
                           : "Set spec.preserveUnknownFields to false.");
  });
}

bool is_in_map_below(const Node& node, const Node& ancestor) {
  return &node != &ancestor && (node.edge == Edge::values || is_in_map_below(*node.parent, ancestor));
}

/// A default inside an embedded resource's own fields is checked as a part of such a resource.
Violations check_as_part_of_resource(RuleContext& in, const Node& node, const Node& resource_field) {
  Value value = *node.schema.default_value;
  for (const Node* at = &node; at != &resource_field; at = at->parent) {
    value = at->edge == Edge::items ? Value::array({value}) : Value::object({{std::string(at->name), value}});
  }
  Value resource = Value::object({{"apiVersion", "example/v1"}, {"kind", "Example"}});
  resource.set(resource_field.name, std::move(value));
  return in.validator.check_default(resource, Schema{.type = "object", .preserve_unknown_fields = true}, true)
      .violations;
}

void check_unknown_fields(RuleContext& in, const Node& node) {
  const Value& value = *node.schema.default_value;
  if (!value.is_object() && !value.is_array()) return;
  Value pruned = value;
  prune(pruned, node.schema, node.is_root() || node.schema.embedded_resource,
        [&](const Path& path, const Value&) {
          in.flag(default_has_unknown_field, node.place(Keyword::default_value),
                  fmt::format("the default holds {}, which its schema does not declare", path.str()),
                  "Declare that field, or remove it from the default.");
        });
}

Validation run_rules_on_default(RuleContext& in, const Node& node) {
  if (!node.is_below(Edge::values))
    return in.validator.check_default_rules(*node.schema.default_value, node.schema, node.is_root());
  // Here the rules first meet the default in an object, with the defaults inside it filled in.
  Value filled = *node.schema.default_value;
  apply_defaults(filled, node.schema, in.meter);
  ViolationSink sink;
  run_cel_rules({filled, node.schema}, in.validator.programs(), sink);
  return sink.take();
}

void check_default(RuleContext& in, const Node& node) {
  if (node.schema.default_value == nullptr || node.in_combinator()) return;
  const Node* resource_field = resource_field_above(node);
  if (resource_field != nullptr &&
      (resource_field->parent->is_root() || is_in_map_below(node, *resource_field))) {
    in.flag(default_not_allowed, node.place(Keyword::default_value),
            fmt::format("there can be no default in this part of a resource's {}", resource_field->name),
            "Remove it.");
    return;
  }
  const bool unchecked = node.is_below(Edge::values);
  auto [violations, skipped] =
      in.validator.check_default(*node.schema.default_value, node.schema, node.is_root());
  if (violations.empty() && node.schema.has_cel_rules && in.compiles_cel()) {
    Validation by_rules = run_rules_on_default(in, node);
    violations = std::move(by_rules.violations);
    std::ranges::move(by_rules.unchecked, std::back_inserter(skipped));
  }
  for (const Violation& constraint : skipped) {
    in.flag(not_checked, node.place(Keyword::default_value),
            fmt::format("the default was not fully checked: {}", constraint.detail),
            "Check the CRD with kubectl apply --dry-run=server.");
  }
  if (resource_field == nullptr && !unchecked) check_unknown_fields(in, node);
  if (resource_field != nullptr && violations.empty()) {
    violations = check_as_part_of_resource(in, node, *resource_field);
  }
  for (const Violation& violation : violations) {
    // In an object, the member's own default is filled in before validation.
    if (unchecked && violation.breaks(Keyword::required)) continue;
    in.flag(unchecked ? map_default_invalid : default_invalid, node.place(Keyword::default_value),
            violation.path == "."
                ? fmt::format("the default {}", violation.full_detail())
                : fmt::format("in the default, {} {}", violation.path, violation.full_detail()),
            "Correct the default, or the schema.");
  }
}

}  // namespace

constexpr Rule default_has_unknown_field{
    "default-has-unknown-field",
    Category::invalid,
    Severity::error,
    "A `default` holds a field that its schema does not declare.",
    "The field would be filled in, and pruned again.",
    {.bad = R"(
type: object
properties:
  size: {type: integer}
default: {count: 1}
)",
     .good = R"(
type: object
properties:
  size: {type: integer}
default: {size: 1}
)"},
};

const RuleGroup default_rules{
    .title = "Defaults",
    .rules = {&default_invalid, &default_has_unknown_field, &default_not_allowed, &map_default_invalid},
    .check_crd = check_defaults_allowed,
    .check_node = check_default};

}  // namespace crdgate
