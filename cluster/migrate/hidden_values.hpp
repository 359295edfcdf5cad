#pragma once

#include <set>
#include <string>

#include "validation/model/crd.hpp"

namespace crdgate {

/// The fields that an object has gained since it had `saved_owners`, and that may still be stored although
/// `crd` prunes them, as after a rollback. No read shows their values, and any write erases them. Only their
/// entries in `managedFields` tell. `crd` is the installed CRD, or a wider one with its metadata.
std::set<std::string> hidden_newer_fields(const Value& metadata, const Value& saved_owners, const Crd& crd);

}  // namespace crdgate
