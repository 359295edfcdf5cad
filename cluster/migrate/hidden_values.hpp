#pragma once

#include <set>
#include <string>

#include "validation/model/crd.hpp"

namespace crdgate {

/// Where an object may still store values that its CRD prunes, as after a rollback. No read shows such
/// values, and any write erases them. Only `managedFields` tell of them.
struct HiddenFields {
  bool empty() const { return named.empty() && atomic.empty(); }

  /// Fields that have an owner, and are pruned.
  std::set<std::string> named;
  /// Fields that may have been written under another schema, and whose members `managedFields` do not name.
  std::set<std::string> atomic;
};

/// Of what an object has gained since it had `saved_owners`. `crd` is the installed CRD, or a wider one with
/// its metadata. `had_unseen_schema` says that a third CRD was installed in between.
HiddenFields hidden_newer_fields(const Value& metadata, const Value& saved_owners, const Crd& crd,
                                 bool had_unseen_schema);

}  // namespace crdgate
