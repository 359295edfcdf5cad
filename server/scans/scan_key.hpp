#pragma once

#include <string>

#include "validation/changes/plan.hpp"
#include "validation/model/release.hpp"

namespace crdgate {

/// A digest of all that a plan and its results depend on, but for the objects. It is the same for a retry,
/// for the apply after a dry run, and after a waiver is added.
std::string scan_key(const Plan& plan, Release release);

}  // namespace crdgate
