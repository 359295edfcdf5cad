#pragma once

#include <optional>

#include "validation/changes/diff_tree.hpp"
#include "validation/model/deprecation.hpp"
#include "validation/model/path.hpp"
#include "validation/proofs/stored_values.hpp"

namespace crdgate {

/// A field that the walk of two schemas has reached. It refers to the position above it.
class WalkPosition {
 public:
  WalkPosition(DiffNode& root, const PruningView& before, Position position)
      : schema_(root.schema), position_(position), node_(&root), stored_(before) {}

  /// `before` and `after` are empty where that schema prunes the field.
  WalkPosition(WalkPosition& outer, Step step, const std::optional<PruningView>& before,
               const std::optional<PruningView>& after)
      : outer_(&outer),
        step_(step),
        path_(step.kind == Step::Kind::member  ? outer.path_.key(step.name)
              : step.kind == Step::Kind::items ? outer.path_.index(0)
                                               : outer.path_.entry("*")),
        schema_(after && after->is_declared() ? &after->schema() : nullptr),
        position_(schema_ != nullptr ? schema_->source.position() : outer.position_) {
    if (before) stored_.emplace(&outer.stored(), step, *before);
  }

  const Path& path() const { return path_; }
  const Step& step() const { return step_; }
  /// The nearest place in the new manifest.
  Position position() const { return position_; }
  Position position(std::string_view keyword) const {
    return schema_ != nullptr ? schema_->source[keyword].position() : position_;
  }

  /// Only where the old schema kept the field.
  const StoredValues& stored() const { return *stored_; }

  /// Null if the old schema declares none here.
  const Schema* old_schema() const {
    return stored_ && stored_->view().is_declared() ? &stored_->view().schema() : nullptr;
  }

  /// Whether the old description of this field, or of one above it, calls it deprecated.
  bool was_deprecated() const {
    if (outer_ == nullptr) return false;
    return (stored_ && !deprecation_notice(stored_->view().schema(), step_.name).empty()) ||
           outer_->was_deprecated();
  }

  /// Made on first use, so that only the way to a risky change has nodes.
  DiffNode& node() {
    if (node_ == nullptr) node_ = &outer_->node().add_child(step_, schema_);
    return *node_;
  }

 private:
  WalkPosition* outer_ = nullptr;
  Step step_{};
  Path path_;
  const Schema* schema_;
  Position position_;
  DiffNode* node_ = nullptr;
  std::optional<StoredValues> stored_;
};

}  // namespace crdgate
