#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "validation/model/schema.hpp"
#include "validation/model/step.hpp"

namespace crdgate {

/// A place in a resource at or below which two schemas differ. The tree has no other nodes, so a scan that
/// follows it skips whatever the update cannot affect.
struct DiffNode {
  const DiffNode* child(Step wanted) const;
  DiffNode& add_child(Step to_child, const Schema* child_schema);
  /// The way down from `ancestor`, which is this node or one above it.
  std::vector<Step> steps_from(const DiffNode& ancestor) const;
  const DiffNode& root() const { return parent != nullptr ? parent->root() : *this; }
  bool is_within(const DiffNode& ancestor) const;

  const DiffNode* parent = nullptr;
  Step step{};
  /// The new schema here. Null if none is declared.
  const Schema* schema = nullptr;
  std::map<Step, std::unique_ptr<DiffNode>> children;
};

}  // namespace crdgate
