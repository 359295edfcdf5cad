#pragma once

#include <string>

#include "cluster/store/object_list.hpp"
#include "validation/document/value.hpp"

namespace crdgate {

/// The values that a write took from an object, and that are now nowhere else.
struct Repair {
  ObjectName object;
  /// The version to patch it through.
  std::string version;
  /// As `repair_patch` makes it.
  Value patch;
};

/// A JSON patch that gives the resource `after` the values which `before` had, and keeps what `after` has
/// gained. A list that differs is put back whole. It is a JSON patch because a merge patch cannot set a null.
Value repair_patch(const Value& before, const Value& after);

}  // namespace crdgate
