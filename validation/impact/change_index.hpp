#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "validation/changes/change.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {

/// Positions in a list of changes.
using ChangeIds = std::vector<std::size_t>;

/// Finds the changes that can explain what happens to a value.
class ChangeIndex {
 public:
  struct AtNode {
    /// The changes, if any, with each Alteration of the value.
    std::optional<std::size_t> removes;
    std::optional<std::size_t> adds;
    std::optional<std::size_t> rewrites;
    ChangeIds reinterprets;
    /// Changes to the node's own constraints.
    ChangeIds constraints;
  };

  /// The changes must outlive the index.
  explicit ChangeIndex(std::span<const Change> changes);

  /// `node` may be null, and then has no changes.
  const AtNode& at(const DiffNode* node) const;

  /// The changes to the constraint of `node` that is violated. A scale path is a constraint of no node.
  ChangeIds to_constraint(const DiffNode* node, const Violation& violation) const;

  /// Of the changes that have `altered` values at or below `node`, those that the violated constraint can
  /// see.
  ChangeIds seen_by(const DiffNode& node, const Violation& violation,
                    std::span<const std::size_t> altered) const;

  bool alters_values() const { return alters_values_; }

 private:
  /// The node, the constraint and its subject. Each required member, and each scale path, is a constraint of
  /// its own.
  using ConstraintKey = std::tuple<const DiffNode*, Constraint, std::string_view>;

  std::span<const Change> changes_;
  std::unordered_map<const DiffNode*, AtNode> by_node_;
  std::map<ConstraintKey, ChangeIds> by_constraint_;
  bool alters_values_ = false;
};

}  // namespace crdgate
