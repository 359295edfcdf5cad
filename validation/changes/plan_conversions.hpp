#pragma once

#include "validation/changes/plan.hpp"

namespace crdgate {

/// Adds a scan by round trips wherever the update makes ordinary writes go through the conversion webhook, or
/// else a change that says why the webhook cannot be tried.
void plan_conversions(Plan& plan, bool has_cluster);

}  // namespace crdgate
