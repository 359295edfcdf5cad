#pragma once

#include <vector>

#include "validation/changes/change.hpp"
#include "validation/model/crd.hpp"
#include "validation/proofs/prover.hpp"

/// The risky changes outside the schemas.
namespace crdgate {

/// What clients of one version notice: subresources and selectable fields.
std::vector<Change> compare_subresources(const Crd& old_crd, const Version& before, const Version& after,
                                         Prover& prover);

/// For a version that `after` no longer serves, or lacks.
Change end_of_version(const Version& version, const Crd& after);

/// What clients notice of the CRD as a whole: its names and its conversion.
std::vector<Change> compare_surface(const Crd& before, const Crd& after);

}  // namespace crdgate
