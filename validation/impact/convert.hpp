#pragma once

#include <optional>

#include "validation/model/crd.hpp"
#include "validation/objects/prune.hpp"

namespace crdgate {

/// An object of the CRD as a read at `to` gives it: pruned and defaulted. Nothing if only the conversion
/// webhook can tell. `on_drop` sees what that version cannot hold. Throws LimitExceeded.
std::optional<Value> convert(Value object, const Crd& crd, const Version& to, WorkMeter& meter,
                             const OnDrop& on_drop = {});

}  // namespace crdgate
