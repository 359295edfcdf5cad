#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;
using Edge = Node::Edge;

constexpr Rule type_missing{
    "type-missing",
    Category::invalid,
    Severity::error,
    "A schema has no `type`, or an array has no `items`.",
    "Pruning, defaulting and server-side apply need types. "
    "Only `x-kubernetes-int-or-string` and `x-kubernetes-preserve-unknown-fields` can replace one.",
    {.bad = "description: Anything.", .good = R"(
description: Anything.
x-kubernetes-preserve-unknown-fields: true
)"},
};

constexpr Rule resource_shape{
    "resource-shape",
    Category::invalid,
    Severity::error,
    "The root or an embedded resource is not described as a Kubernetes object.",
    "It must be an object with no `additionalProperties`, "
    "whose `apiVersion` and `kind` are strings and whose `metadata` is an object. "
    "An embedded one also needs `properties`, or to preserve unknown fields.",
    {.bad = R"(
type: object
x-kubernetes-embedded-resource: true
)",
     .good = R"(
type: object
x-kubernetes-embedded-resource: true
x-kubernetes-preserve-unknown-fields: true
)"},
};

constexpr Rule root_metadata_restricted{
    "root-metadata-restricted",
    Category::invalid,
    Severity::error,
    "The root's `metadata` describes more than `name` and `generateName`.",
    "The rest of an object's metadata belongs to the API server. Even a description there is refused.",
    {.part = Part::root,
     .bad = R"(
type: object
properties:
  metadata:
    type: object
    properties:
      namespace: {type: string}
)",
     .good = R"(
type: object
properties:
  metadata:
    type: object
    properties:
      name: {type: string}
)"},
};

constexpr Rule int_or_string_combined{
    "int-or-string-combined",
    Category::invalid,
    Severity::error,
    "`x-kubernetes-int-or-string` is combined with a keyword that describes an object.",
    "It cannot be combined with `x-kubernetes-preserve-unknown-fields` or `x-kubernetes-embedded-resource`.",
    {.bad = R"(
x-kubernetes-int-or-string: true
x-kubernetes-preserve-unknown-fields: true
)",
     .good = "x-kubernetes-int-or-string: true"},
};

constexpr Rule structure_in_combinator{
    "structure-in-combinator",
    Category::invalid,
    Severity::error,
    "A type, default, description or similar keyword is inside `allOf`, `anyOf`, `oneOf` or `not`.",
    "Combinators may only constrain values; the structure is declared outside them. "
    "The one exception is `anyOf: [{type: integer}, {type: string}]`.",
    {.bad = R"(
type: string
anyOf:
  - type: string
    format: ipv4
  - type: string
    format: ipv6
)",
     .good = R"(
type: string
anyOf:
  - format: ipv4
  - format: ipv6
)"},
};

constexpr Rule field_only_in_combinator{
    "field-only-in-combinator",
    Category::invalid,
    Severity::error,
    "A combinator at the root constrains a field that is not declared outside it.",
    "The field would be pruned before the combinator saw it.",
    {.part = Part::root,
     .bad = R"(
type: object
anyOf:
  - properties:
      size: {minimum: 1}
)",
     .good = R"(
type: object
anyOf:
  - properties:
      size: {minimum: 1}
properties:
  size: {type: integer}
)"},
};

constexpr Rule pattern_malformed{
    "pattern-malformed",
    Category::invalid,
    Severity::error,
    "A `pattern` is not a regular expression in Go's syntax.",
    "Go has no lookaround and no back-references, and repeats at most 1,000 times.",
    {.bad = R"(
type: string
pattern: '^(?!kube-).*$'
)",
     .good = R"(
type: string
not: {pattern: '^kube-'}
)"},
};

constexpr Rule dialect_declared{
    "dialect-declared",
    Category::invalid,
    Severity::error,
    "A schema has `$schema`.",
    "A CRD's schema is always OpenAPI 3.0, and a structural schema may not declare a dialect.",
    {.bad = R"(
type: string
$schema: 'http://json-schema.org/draft-07/schema#'
)",
     .good = "type: string"},
};

/// Whether the keyword survives the API server's conversion to a structural schema. An empty list does not.
bool is_in_structural_schema(const RuleContext& in, const Schema& schema, Keyword keyword) {
  switch (keyword) {
    case Keyword::validations: return schema.has(keyword) && in.has(Feature::cel_rules);
    case Keyword::example:
    case Keyword::external_docs:
      return schema.has(keyword) && in.has(Feature::documentation_in_int_or_string_refused);
    case Keyword::properties: return !schema.properties.empty();
    case Keyword::enumeration: return !schema.enumeration.empty();
    case Keyword::all_of: return !schema.combinators->all_of.empty();
    case Keyword::any_of: return !schema.combinators->any_of.empty();
    case Keyword::one_of: return !schema.combinators->one_of.empty();
    default: return schema.has(keyword);
  }
}

std::optional<Keyword> first_keyword_beyond(const RuleContext& in, const Schema& schema,
                                            std::initializer_list<Keyword> allowed) {
  for (std::size_t i = 0; i < keyword_count; ++i) {
    const auto keyword = static_cast<Keyword>(i);
    if (is_in_structural_schema(in, schema, keyword) && std::ranges::count(allowed, keyword) == 0)
      return keyword;
  }
  return std::nullopt;
}

bool is_int_or_string_branch(const RuleContext& in, const Node& node) {
  if (node.edge != Edge::branch || node.name != "anyOf") return false;
  const Node& owner = *node.parent;
  const bool in_first_all_of = owner.edge == Edge::branch && !owner.parent->in_combinator() &&
                               &owner.schema == owner.parent->schema.combinators->all_of.data();
  const auto& branches = owner.schema.combinators->any_of;
  const auto is_only = [&](const Schema& s, std::string_view type) {
    return s.type == type &&
           !first_keyword_beyond(in, s, {Keyword::type, Keyword::example, Keyword::external_docs});
  };
  return (!owner.in_combinator() || in_first_all_of) && branches.size() == 2 &&
         is_only(branches[0], "integer") && is_only(branches[1], "string");
}

void check_inside_combinator(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  if (is_int_or_string_branch(in, node)) {
    if (const auto extra = first_keyword_beyond(in, s, {Keyword::type})) {
      in.flag(structure_in_combinator, node.place(*extra),
              fmt::format("from Kubernetes 1.36, {} is not allowed in a branch of an int-or-string",
                          name_of(*extra)),
              "Move it out of the anyOf, whose two branches may hold only their type.");
    }
    return;
  }
  const auto forbid = [&](Keyword keyword, bool present) {
    if (!present) return;
    if (keyword == Keyword::type && node.name == "anyOf" && node.parent->schema.int_or_string) {
      in.flag(
          structure_in_combinator, node.place(keyword),
          "an int-or-string may have a type in its anyOf only if that is [{type: integer}, {type: string}]",
          "Write exactly that, and put any pattern or bound beside the anyOf.");
      return;
    }
    in.flag(structure_in_combinator, node.place(keyword),
            fmt::format("{} is not allowed inside allOf, anyOf, oneOf or not", name_of(keyword)),
            "Move it out of the combinator, which may only constrain values.");
  };
  for (const Keyword keyword :
       {Keyword::type, Keyword::title, Keyword::description, Keyword::default_value, Keyword::nullable,
        Keyword::embedded_resource, Keyword::int_or_string, Keyword::list_type}) {
    forbid(keyword, s.has(keyword));
  }
  forbid(Keyword::map_type, s.has(Keyword::map_type) && in.has(Feature::map_types));
  forbid(Keyword::preserve_unknown_fields, s.preserve_unknown_fields);
  forbid(Keyword::list_map_keys, !s.list_map_keys.empty());
  forbid(Keyword::validations, !s.cel_rules.empty() && in.has(Feature::cel_rules));
  forbid(Keyword::additional_properties,
         s.has(Keyword::additional_properties) &&
             !(s.allows_additional == false && in.has(Feature::closed_objects_in_combinators)));
  if (s.property("metadata") != nullptr) {
    in.flag(structure_in_combinator, node.place(Keyword::properties),
            "a property named metadata is not allowed inside allOf, anyOf, oneOf or not",
            "Constrain it outside the combinator.");
  }
}

void check_declared_outside(RuleContext& in, const Node& root, const Schema& branch, const Schema* outside,
                            const Path& path) {
  if (outside == nullptr) {
    in.flag(field_only_in_combinator, {path.field(), branch.source.position(), root.version.name},
            "a combinator at the root constrains this field, but it is not declared outside the combinator",
            "Declare it, with its type.");
    return;
  }
  for_each_branch(
      branch, [&](Keyword, const Schema& inner) { check_declared_outside(in, root, inner, outside, path); });
  if (branch.items) check_declared_outside(in, root, *branch.items, outside->items.get(), path.index(0));
  for (const auto& [name, property] : branch.properties) {
    check_declared_outside(in, root, property, outside->property(name), path.key(name));
  }
}

void check_resource(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  const std::string_view subject = node.is_root() ? "the root" : "an embedded resource";
  if (s.type != "object" && (s.embedded_resource || !s.type.empty())) {
    in.flag(resource_shape, node.place(Keyword::type), fmt::format("{} must be an object", subject),
            "Set type: object.");
  }
  if (s.has(Keyword::additional_properties)) {
    in.flag(resource_shape, node.place(Keyword::additional_properties),
            fmt::format("{} cannot have additionalProperties", subject),
            "Remove it. To keep unknown fields, set x-kubernetes-preserve-unknown-fields: true.");
  }
  if (s.embedded_resource && s.properties.empty() && !s.preserve_unknown_fields) {
    in.flag(resource_shape, node.place(), "the embedded resource has no fields",
            "Declare its properties, or set x-kubernetes-preserve-unknown-fields: true.");
  }
}

void check_resource_field(RuleContext& in, const Node& node) {
  const std::string_view type = node.name == "metadata" ? "object" : "string";
  if (node.schema.type != type) {
    in.flag(resource_shape, node.place(Keyword::type),
            fmt::format("a resource's {} must have the type {}", node.name, type),
            fmt::format("Set type: {}.", type));
  }
  if (node.name != "metadata" || !node.parent->is_root()) return;
  const std::string fix = "Remove it: only type, and the properties name and generateName, are allowed here.";
  if (const auto extra = first_keyword_beyond(in, node.schema,
                                              {Keyword::type, Keyword::properties, Keyword::default_value})) {
    in.flag(root_metadata_restricted, node.place(*extra),
            fmt::format("the root's metadata cannot have {}", name_of(*extra)), fix);
  }
  for (const auto& [name, property] : node.schema.properties) {
    if (name == "name" || name == "generateName") continue;
    in.flag(root_metadata_restricted,
            {node.path.key(name).field(), property.source.position(), node.version.name},
            fmt::format("the root's metadata cannot describe {}", quote(name)), fix);
  }
}

void check_outside_combinators(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  if (s.type.empty() && !s.int_or_string && !s.preserve_unknown_fields && !s.embedded_resource) {
    in.flag(type_missing, node.place(), "the schema has no type",
            node.is_root()
                ? "Set type: object."
                : "Give it a type, or set x-kubernetes-preserve-unknown-fields: true to accept any value.");
  }
  if (s.type == "array" && !s.has(Keyword::items)) {
    in.flag(type_missing, node.place(), "the array has no items", "Describe its elements under items.");
  }
  if (s.int_or_string && (s.preserve_unknown_fields || s.embedded_resource)) {
    const Keyword other = s.embedded_resource ? Keyword::embedded_resource : Keyword::preserve_unknown_fields;
    in.flag(int_or_string_combined, node.place(other),
            fmt::format("x-kubernetes-int-or-string cannot be combined with {}", name_of(other)),
            "Keep one of the two.");
  }
  if (node.is_root() || s.embedded_resource) check_resource(in, node);
  if (node.is_resource_field()) check_resource_field(in, node);
  if (node.is_root()) {
    for_each_branch(
        s, [&](Keyword, const Schema& branch) { check_declared_outside(in, node, branch, &s, node.path); });
  }
}

void check_structure(RuleContext& in, const Node& node) {
  if (node.in_combinator()) {
    check_inside_combinator(in, node);
  } else {
    check_outside_combinators(in, node);
  }
  if (node.schema.has(Keyword::dialect)) {
    in.flag(dialect_declared, node.place(Keyword::dialect), "$schema is not supported", "Remove it.");
  }
  if (!node.schema.has(Keyword::pattern)) return;
  if (const auto fault = in.patterns.fault(node.schema.pattern, in.options.release)) {
    in.flag(
        pattern_malformed, node.place(Keyword::pattern),
        fmt::format("the pattern does not compile: {}", printable(shorten(*fault, shown_length::message))),
        "Write it in Go's syntax, which has no lookaround or back-references; "
        "use `not` or a CEL rule instead.");
  }
}

}  // namespace

const RuleGroup structure_rules{
    .title = "Structural schemas",
    .rules = {&type_missing, &resource_shape, &root_metadata_restricted, &int_or_string_combined,
              &structure_in_combinator, &field_only_in_combinator, &pattern_malformed, &dialect_declared},
    .check_node = check_structure};

}  // namespace crdgate
