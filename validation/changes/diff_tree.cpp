#include "validation/changes/diff_tree.hpp"

#include <algorithm>

namespace crdgate {

const DiffNode* DiffNode::child(Step wanted) const {
  const auto found = children.find(wanted);
  return found != children.end() ? found->second.get() : nullptr;
}

DiffNode& DiffNode::add_child(Step to_child, const Schema* child_schema) {
  std::unique_ptr<DiffNode>& added = children[to_child];
  if (!added) added = std::make_unique<DiffNode>(DiffNode{this, to_child, child_schema, {}});
  return *added;
}

std::vector<Step> DiffNode::steps_from(const DiffNode& ancestor) const {
  std::vector<Step> steps;
  for (const DiffNode* at = this; at != &ancestor; at = at->parent) steps.push_back(at->step);
  std::ranges::reverse(steps);
  return steps;
}

bool DiffNode::is_within(const DiffNode& ancestor) const {
  return this == &ancestor || (parent != nullptr && parent->is_within(ancestor));
}

}  // namespace crdgate
