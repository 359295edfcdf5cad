#pragma once

#include <vector>

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/model/schema.hpp"
#include "validation/model/step.hpp"

namespace crdgate {

/// One place in an object, before and after the update. A value is null where the object has none, and a
/// schema where none is declared.
struct ValuePair {
  /// Whether it is below a list that is not a list-map.
  bool is_in_unkeyed_list() const {
    if (parent == nullptr) return false;
    const bool is_item = step.kind == Step::Kind::items;
    return (is_item && parent->new_schema != nullptr && parent->new_schema->list_type != "map") ||
           parent->is_in_unkeyed_list();
  }

  /// The way from the root.
  std::vector<Step> steps() const {
    if (parent == nullptr) return {};
    std::vector<Step> way = parent->steps();
    way.push_back(step);
    return way;
  }

  const Value* before;
  const Value* after;
  const Schema* old_schema;
  const Schema* new_schema;
  const Path& path;
  /// Null at the root.
  const ValuePair* parent;
  /// The step from the parent. For any member, it has the member's name.
  Step step;
};

}  // namespace crdgate
