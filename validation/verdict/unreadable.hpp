#pragma once

#include "validation/model/crd.hpp"
#include "validation/model/finding_sink.hpp"

/// A wrongly typed value is missing from the model. The rest of its CRD is checked all the same.
namespace crdgate {

/// Takes out the findings that may only stem from a value of `crd` that is missing from the model.
void drop_findings_on_unreadable(Findings& findings, const Crd& crd);

/// The same for both CRDs of a request, and says in `sink` which values were not checked. `stored` may be
/// null.
void set_aside_unreadable(Findings& findings, const Crd& proposed, const Crd* stored, FindingSink& sink);

}  // namespace crdgate
