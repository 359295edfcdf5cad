#pragma once

#include "validation/document/value.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

/// The object that an apply of the manifest would write. A stored field that the manifest leaves out stays,
/// as one that a controller has set does, unless the manifest's last apply had it. That apply is taken to be
/// kubectl's annotation or the applying manager, whichever has most of the manifest's fields. A list is
/// replaced whole.
Value as_applied(Value manifest, const Value& stored, const Crd& crd);

}  // namespace crdgate
