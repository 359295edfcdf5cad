#pragma once

#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "cluster/client/client.hpp"
#include "cluster/migrate/object_notes.hpp"
#include "cluster/migrate/write_options.hpp"

namespace crdgate {

struct RestoreRequest : WriteOptions {
  /// Whether to put back also what has gone since an earlier run restored it.
  bool is_repeated = false;
  /// Whether a write may erase values that are newer than the backup, and that the installed CRD hides.
  bool erases_hidden_values = false;
};

/// What a restore did to one CRD and its objects, or would do.
struct RestoredCrd {
  bool is_whole() const { return refusal.empty() && obstacles.count == 0 && unplaced.count == 0; }

  std::string name;
  bool is_created = false;
  /// As Widening gives them.
  std::set<std::string> crd_changes;
  /// Why the CRD cannot be made to hold the values, in whole lines. Then none of its objects was written.
  std::string refusal;
  /// Whether `erases_hidden_values` would get past the refusal.
  bool hides_newer_values = false;
  std::size_t saved_objects = 0;
  /// Whether an earlier run has finished.
  bool was_restored = false;
  ObjectNotes restored;
  ObjectNotes created;
  /// What stays as it is, because it is newer than the backup.
  ObjectNotes newer;
  ObjectNotes orphaned;
  ObjectNotes unplaced;
  ObjectNotes obstacles;
};

struct RestoreReport {
  std::vector<RestoredCrd> crds;
  /// The labels and annotations that are in the way, because a webhook gives them new values.
  std::set<std::string> renewed_metadata;
  /// Why the restore stopped early, in whole lines. Empty if it did not.
  std::string interruption;
  bool has_call_failed = false;
};

/// Looks at every CRD of a backup and at its objects. Then it widens each CRD, and puts back what its objects
/// have lost. It may be interrupted and run again.
///
/// Before any write, it throws ClusterError, or std::runtime_error if the folder cannot be read.
RestoreReport restore(ApiClient& client, const std::filesystem::path& folder, const RestoreRequest& options,
                      WriteHost& host);

}  // namespace crdgate
