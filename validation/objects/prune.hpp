#pragma once

#include <functional>

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/model/schema.hpp"

namespace crdgate {

/// Told of each member just before it is removed. The last step to an undeclared one is an entry.
using OnDrop = std::function<void(const Path& path, const Value& dropped)>;

/// Removes the members that the schema does not describe. `is_resource` is true for a whole custom resource,
/// whose `apiVersion`, `kind` and `metadata` stay.
void prune(Value& value, const Schema& schema, bool is_resource, const OnDrop& on_drop = {});

}  // namespace crdgate
