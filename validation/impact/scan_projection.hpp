#pragma once

#include "validation/changes/plan.hpp"
#include "validation/document/projection.hpp"

namespace crdgate {

/// The parts of a stored object that the changes of a scan can affect or depend on, and its identity. The
/// scan finds the same harm in those parts as in the whole object.
Projection projection_for(const PlannedScan& scan);

}  // namespace crdgate
