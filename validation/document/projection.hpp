#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "validation/document/value.hpp"

namespace crdgate {

/// The parts of a value that a reader needs. As constructed, it keeps everything. A scalar is always kept.
struct Projection {
  bool keeps_all() const { return keeps_other_members && members.empty() && !items; }

  /// Of an object: what to keep of these members. Null drops one.
  std::map<std::string, std::unique_ptr<Projection>, std::less<>> members;
  bool keeps_other_members = true;
  /// Of a list: what to keep of each item. Null keeps them whole.
  std::unique_ptr<Projection> items;
};

/// Only the name, the namespace and the resourceVersion in `metadata`.
Projection identity_projection();

Value project(const Value& value, const Projection& projection);

}  // namespace crdgate
