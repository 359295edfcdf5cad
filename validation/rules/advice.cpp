#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule integer_unbounded{
    "integer-unbounded",
    Category::advice,
    Severity::info,
    "An integer has no `minimum`, `maximum` or `enum`.",
    "Negative and enormous values reach the controller. "
    "It is easy to widen a bound later, but hard to add one.",
    {.bad = "type: integer", .good = R"(
type: integer
minimum: 0
)"},
};

constexpr Rule string_unconstrained{
    "string-unconstrained",
    Category::advice,
    Severity::info,
    "A string has no `pattern`, `enum`, `format` or `maxLength`.",
    "Any text of up to a megabyte reaches the controller, "
    "and CEL rules on it get a cost estimate for that size.",
    {.bad = "type: string", .good = R"(
type: string
maxLength: 253
)"},
};

constexpr Rule list_type_missing{
    "list-type-missing",
    Category::advice,
    Severity::info,
    "A list has no `x-kubernetes-list-type`.",
    "It is then atomic: two appliers cannot each own some of its items, and duplicates are allowed.",
    {.bad = R"(
type: array
items: {type: string}
)",
     .good = R"(
type: array
items: {type: string}
x-kubernetes-list-type: set
)"},
};

constexpr Rule list_unbounded{
    "list-unbounded",
    Category::advice,
    Severity::info,
    "A list has no `maxItems`.",
    "It can grow until the object no longer fits in etcd, "
    "and CEL rules on it get a cost estimate for that size.",
    {.bad = R"(
type: array
items: {type: string}
)",
     .good = R"(
type: array
items: {type: string}
maxItems: 64
)"},
};

constexpr Rule description_missing{
    "description-missing",
    Category::advice,
    Severity::info,
    "A field has no `description`.",
    "`kubectl explain` and editors have nothing to show for it.",
    {.bad = "type: boolean", .good = R"(
type: boolean
description: Whether to keep backups.
)"},
};

constexpr Rule schema_absent{
    "schema-absent",
    Category::advice,
    Severity::info,
    "A version describes none of its objects' fields.",
    "Nothing is validated, so a misspelt field is stored and ignored.",
    {.part = Part::root,
     .bad = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
)",
     .good = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
properties:
  size: {type: integer}
)"},
};

void advise_on_version(RuleContext& in, const Version& version) {
  if (!version.served || (version.schema && !version.schema->properties.empty())) return;
  in.flag(schema_absent, {".", version.source.position(), version.name},
          "the version describes no fields, so nothing is validated", "Declare the fields in its schema.");
}

void advise_on_field(RuleContext& in, const Node& node) {
  if (node.in_combinator() || !node.version.served || node.is_resource_field()) return;
  const Schema& s = node.schema;
  const bool constrained_otherwise =
      !s.enumeration.empty() || !s.cel_rules.empty() || !s.combinators->empty();
  if (s.type == "integer" && !s.bounds->minimum && !s.bounds->maximum && !constrained_otherwise) {
    in.flag(integer_unbounded, node.place(), "the integer has no bounds", "Add a minimum and a maximum.");
  }
  if (s.type == "string" && s.pattern.empty() && s.format.empty() && !s.bounds->length.max &&
      !constrained_otherwise) {
    in.flag(string_unconstrained, node.place(), "the string has no constraints",
            "Add a maxLength, pattern, enum or format.");
  }
  if (s.type == "array" && s.list_type.empty() && in.has(Feature::list_types) &&
      !is_list_of_conditions(node)) {
    in.flag(list_type_missing, node.place(), "the list has no list type",
            "Set x-kubernetes-list-type to atomic, set or map.");
  }
  if (s.type == "array" && !s.bounds->item_count.max) {
    in.flag(list_unbounded, node.place(), "the list has no maximum length", "Add maxItems.");
  }
  if (node.edge == Node::Edge::property && s.description.empty()) {
    in.flag(description_missing, node.place(), "the field has no description", "Add a description.");
  }
}

}  // namespace

const RuleGroup advice_rules{.title = "Advice",
                             .rules = {&integer_unbounded, &string_unconstrained, &list_type_missing,
                                       &list_unbounded, &description_missing, &schema_absent},
                             .is_advice = true,
                             .check_version = advise_on_version,
                             .check_node = advise_on_field};

}  // namespace crdgate
