#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "cluster/migrate/backup_folder.hpp"

namespace crdgate {

/// What the restores of one backup have noted on its CRD, for the next run.
class RestoreRecord {
 public:
  /// A run that has dealt with every saved object.
  struct FinishedRun {
    /// Of the CRD at its end.
    std::int64_t generation = 0;
    /// The objects that it could not restore.
    std::set<std::string> pending;
    /// What the CRD has dropped again since.
    std::set<std::string> dropped_fields;
  };

  /// With more pending objects than this, a run does not count as finished.
  static constexpr std::size_t most_pending = 100;

  RestoreRecord(const SavedCrd& saved, const Crd& installed);

  bool has_restored(const SavedObject& object) const;
  /// The annotation that holds this record, beside those of the last few other backups.
  Value as_annotations() const;

  /// What the CRD has dropped since the backup. It no longer shows that once it is widened.
  std::set<std::string> dropped_fields;
  std::optional<FinishedRun> finished;
  /// Of the installed CRD, when it was saved or last restored. Nothing if the backup does not say.
  std::optional<std::int64_t> last_generation_seen;

 private:
  std::string backup_id_;
  /// Users may take objects out of a backup, and restore the others later.
  std::string objects_id_;
  std::vector<Value> other_records_;
};

}  // namespace crdgate
