#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "validation/model/step.hpp"

namespace crdgate {

/// The way from the root of a resource to one of its values. A path refers to its parent and to its key and
/// owns neither, so a walk extends it for nothing and pays for text only when it has something to report.
class Path {
 public:
  Path() = default;

  /// A named field.
  Path key(std::string_view name) const& { return {this, Step::Kind::member, name, 0}; }
  /// An entry of a map.
  Path entry(std::string_view name) const& { return {this, Step::Kind::other_members, name, 0}; }
  Path index(std::size_t number) const& { return {this, Step::Kind::items, {}, number}; }
  Path key(std::string_view) && = delete;
  Path entry(std::string_view) && = delete;
  Path index(std::size_t) && = delete;

  bool is_root() const { return parent_ == nullptr; }
  /// Null for the root.
  const Path* parent() const { return parent_; }
  Step::Kind last_step() const { return step_; }
  /// The index of the last step, if that is an item.
  std::size_t item_number() const { return index_; }
  /// The key of the last step. Empty for an item.
  std::string_view name() const { return name_; }
  /// Whether this is the resource's `status`, or lies below it.
  bool is_in_status() const {
    return !is_root() && (parent_->is_root() ? name_ == "status" : parent_->is_in_status());
  }

  /// One value: `.spec.ports[0].labels["app.kubernetes.io/name"]`. The root is `.`.
  /// This and `field` leave out the middle of a path that is longer than 4 KiB.
  std::string str() const { return to_text(true); }
  /// Its place in the schema, with no key or index from the data: `.spec.ports[*].labels.*`.
  std::string field() const { return to_text(false); }

 private:
  Path(const Path* parent, Step::Kind step, std::string_view name, std::size_t number)
      : parent_(parent), step_(step), name_(name), index_(number) {}

  std::string to_text(bool concrete) const;
  /// False if it stopped before a step that would take the text past `limit`.
  bool append_to(std::string& text, bool concrete, std::size_t limit) const;
  void append_step(std::string& text, bool concrete) const;

  const Path* parent_ = nullptr;
  Step::Kind step_ = Step::Kind::member;
  std::string_view name_;
  std::size_t index_ = 0;
};

/// Whether `path` is `ancestor` or lies below it. Both are written as Path writes them.
bool is_within(std::string_view path, std::string_view ancestor);

}  // namespace crdgate
