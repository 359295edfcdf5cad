#include "validation/impact/change_index.hpp"

#include <algorithm>
#include <iterator>

#include "validation/proofs/visibility.hpp"

namespace crdgate {
namespace {

/// A violation inside a branch of `allOf` is one of that `allOf`, as far as its node is concerned.
std::pair<Constraint, std::string_view> constraint_of_node(const Violation& violation) {
  if (violation.in_all_of) return {Keyword::all_of, {}};
  return {violation.constraint, violation.subject};
}

}  // namespace

ChangeIndex::ChangeIndex(std::span<const Change> changes) : changes_(changes) {
  for (std::size_t id = 0; id < changes.size(); ++id) {
    const Change& change = changes[id];
    if (change.constraint) by_constraint_[{change.node, *change.constraint, change.subject}].push_back(id);
    if (change.node == nullptr) continue;
    AtNode& here = by_node_[change.node];
    if (change.constraint) here.constraints.push_back(id);
    if (change.alteration == Alteration::removes) here.removes = id;
    if (change.alteration == Alteration::adds) here.adds = id;
    if (change.alteration == Alteration::rewrites) here.rewrites = id;
    if (change.alteration == Alteration::reinterprets) here.reinterprets.push_back(id);
    alters_values_ = alters_values_ || here.removes || here.adds || here.rewrites;
  }
}

const ChangeIndex::AtNode& ChangeIndex::at(const DiffNode* node) const {
  static const AtNode unchanged;
  const auto found = by_node_.find(node);
  return found != by_node_.end() ? found->second : unchanged;
}

ChangeIds ChangeIndex::to_constraint(const DiffNode* node, const Violation& violation) const {
  const auto [constraint, subject] = constraint_of_node(violation);
  const auto found = by_constraint_.find({node, constraint, subject});
  return found != by_constraint_.end() ? found->second : ChangeIds();
}

ChangeIds ChangeIndex::seen_by(const DiffNode& node, const Violation& violation,
                               std::span<const std::size_t> altered) const {
  const Constraint constraint = constraint_of_node(violation).first;
  const Keyword* keyword = std::get_if<Keyword>(&constraint);
  ChangeIds seen;
  if (keyword == nullptr || node.schema == nullptr) return seen;
  std::ranges::copy_if(altered, std::back_inserter(seen), [&](std::size_t id) {
    const Change& change = changes_[id];
    if (!change.node->is_within(node)) return true;
    const Step& step = change.node->step;
    const bool is_other_member =
        *keyword == Keyword::required && step.kind == Step::Kind::member && step.name != violation.subject;
    return !is_other_member &&
           keyword_sees(*node.schema, *keyword, change.node->steps_from(node), change.alteration);
  });
  return seen;
}

}  // namespace crdgate
