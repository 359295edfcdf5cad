#pragma once

#include "validation/document/value.hpp"

namespace crdgate {

/// The object that an apply of the manifest would write. A stored field that the manifest leaves out stays,
/// as one that a controller has set does, unless the manifest's last apply had it. `managedFields` tells
/// that: of the managers that apply, it is taken to be the one that owns most of the manifest's fields. A
/// list is replaced whole.
Value as_applied(Value manifest, const Value& stored);

}  // namespace crdgate
