#include "validation/changes/change_index.hpp"

#include <algorithm>
#include <iterator>

#include "validation/proofs/visibility.hpp"

namespace crdgate {
namespace {

std::string_view constraint_of_node(const Violation& violation) {
  return violation.in_all_of ? name_of(Keyword::all_of) : violation.constraint;
}

}  // namespace

ChangeIndex::ChangeIndex(std::span<const Change> changes) : changes_(changes) {
  for (std::size_t id = 0; id < changes.size(); ++id) {
    const Change& change = changes[id];
    if (!change.constraint.empty()) {
      by_constraint_[key_of(change.node, change.constraint, change.field)].push_back(id);
    }
    if (change.node == nullptr) continue;
    AtNode& here = by_node_[change.node];
    if (!change.constraint.empty()) here.constraints.push_back(id);
    if (change.alteration == Alteration::removes) here.removes = id;
    if (change.alteration == Alteration::adds) here.adds = id;
    if (change.alteration == Alteration::rewrites) here.rewrites = id;
    if (change.alteration == Alteration::reinterprets) here.reinterprets.push_back(id);
    alters_values_ = alters_values_ || here.removes || here.adds || here.rewrites;
  }
}

/// A node has one of each constraint, but for these two, of which it has one for each field.
ChangeIndex::ConstraintKey ChangeIndex::key_of(const DiffNode* node, std::string_view constraint,
                                               std::string_view field) {
  if (constraint == "scale") return {nullptr, constraint, field};
  if (constraint != "required") return {node, constraint, {}};
  // The way to the node can be written in two ways, if a named field has become an entry of a map.
  return {node, constraint, field.substr(std::min(field.find_last_of(".["), field.size()))};
}

const ChangeIndex::AtNode& ChangeIndex::at(const DiffNode* node) const {
  static const AtNode unchanged;
  const auto found = by_node_.find(node);
  return found != by_node_.end() ? found->second : unchanged;
}

ChangeIds ChangeIndex::to_constraint(const DiffNode* node, const Violation& violation) const {
  const auto found = by_constraint_.find(key_of(node, constraint_of_node(violation), violation.field));
  return found != by_constraint_.end() ? found->second : ChangeIds();
}

ChangeIds ChangeIndex::seen_by(const DiffNode& node, const Violation& violation,
                               std::span<const std::size_t> altered) const {
  const std::optional<Keyword> keyword = keyword_named(constraint_of_node(violation));
  ChangeIds seen;
  if (!keyword || node.schema == nullptr) return seen;
  std::ranges::copy_if(altered, std::back_inserter(seen), [&](std::size_t id) {
    const Change& change = changes_[id];
    if (!change.node->is_within(node)) return true;
    const bool is_other_member =
        keyword == Keyword::required && change.node->step.kind == Step::Kind::member &&
        key_of(&node, "required", change.field) != key_of(&node, "required", violation.field);
    return !is_other_member &&
           keyword_sees(*node.schema, *keyword, change.node->steps_from(node), change.alteration);
  });
  return seen;
}

}  // namespace crdgate
