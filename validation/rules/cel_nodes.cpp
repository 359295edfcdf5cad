#include "validation/rules/cel_nodes.hpp"

#include "validation/document/scalar_position.hpp"

namespace crdgate {
namespace {

bool has_rules_at_or_above(const Node& node) {
  return !node.schema.cel_rules.empty() || (node.parent != nullptr && has_rules_at_or_above(*node.parent));
}

/// Below a rule, the server derives each type from the one above, and fails where that has none to give.
bool lacks_inherited_type(const Node& node, cel::Programs& programs) {
  for (const Node* below = &node; below->parent != nullptr && !below->in_combinator();
       below = below->parent) {
    const cel::Type& above = programs.type_of(below->parent->schema, below->parent->is_root());
    if (!above.is_visible || (below->edge != Node::Edge::property && above.element == nullptr))
      return has_rules_at_or_above(*below->parent);
  }
  return false;
}

}  // namespace

const cel::Type& self_type(const Node& node, cel::Programs& programs) {
  static constexpr cel::Type no_type{.kind = cel::Kind::untyped, .is_visible = false};
  if (lacks_inherited_type(node, programs)) return no_type;
  // Below a rule, a type comes from the parent's, where a resource's own fields may have been replaced.
  const bool may_be_replaced =
      node.is_resource_field() || (node.edge == Node::Edge::property && node.parent->is_resource_field());
  if (may_be_replaced && has_rules_at_or_above(*node.parent)) {
    if (const cel::Field* field = self_type(*node.parent, programs).property(node.name)) return *field->type;
  }
  return programs.type_of(node.schema, node.is_root());
}

Location CelExpression::place(const Node& node) const {
  return {node.path.field(), rule.source[key()].position(), node.version.name};
}

Location CelExpression::place(const Node& node, std::size_t offset) const {
  Location location = place(node);
  location.inside_value = count_non_blanks(text().substr(0, offset));
  return location;
}

}  // namespace crdgate
