#pragma once

#include <span>
#include <vector>

#include "validation/changes/change.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

/// The differences of two `spec`s outside their schemas, but for those that one of the `risky` changes
/// reports.
std::vector<Change> describe_surface(const Crd& before, const Crd& after, std::span<const Change> risky);

Change describe_new_crd(const Crd& crd);

}  // namespace crdgate
