#pragma once

#include <optional>
#include <vector>

#include "cluster/migrate/conversions.hpp"
#include "cluster/migrate/restore_record.hpp"

namespace crdgate {

/// The versions of the installed CRD that an object which was saved at `saved` has met unconverted since. A
/// version that clients must ask for by name, and that is as it was saved, has taken nothing new.
std::vector<const Version*> versions_met(const Crd& installed, const Crd& saved_crd, const Version& saved);

/// What the updates since a backup have taken from its objects. That tells a value which was lost from one
/// that a client removed.
class LostFields {
 public:
  /// Adds to the record the fields that the backup names as at risk, and those that the installed CRD prunes.
  LostFields(const SavedCrd& saved, const Crd& installed, RestoreRecord record);

  /// What the updates left of an object: those since the backup, or since a run that has restored it. Nothing
  /// if that is not known.
  std::optional<Value> remains_of(const SavedObject& object, const Crd& crd, Conversions& conversions) const;

  const RestoreRecord& record() const { return record_; }

 private:
  RestoreRecord record_;
  bool is_any_field_ = false;
  bool is_unchanged_since_restore_;
};

}  // namespace crdgate
