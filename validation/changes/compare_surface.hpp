#pragma once

#include <vector>

#include "validation/changes/change.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

/// What clients of one version notice outside its schema: subresources and selectable fields.
std::vector<Change> compare_subresources(const Crd& old_crd, const Version& before, const Version& after,
                                         WorkMeter& meter);

/// For a version that `after` no longer serves, or lacks.
Change end_of_version(const Version& version, const Crd& after);

/// What clients notice of the CRD as a whole: its names and its conversion.
std::vector<Change> compare_surface(const Crd& before, const Crd& after);

}  // namespace crdgate
