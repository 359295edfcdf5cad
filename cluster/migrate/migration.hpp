#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cluster/client/client.hpp"

namespace crdgate {

struct MigrationRequest {
  std::string crd;
  /// The version to move ownership off, if any.
  std::string retired;
  bool is_dry_run = false;
  unsigned calls_a_second = 100;
  /// Given the stage, such as "Checked", and how many of how many objects are done.
  std::function<void(std::string_view, std::size_t, std::size_t)> on_progress;
};

/// Counts objects, and keeps a line about each of the first few.
struct ObjectNotes {
  static constexpr std::size_t most_kept = 100;

  void add(std::string line) {
    if (++count <= most_kept) lines.push_back(std::move(line));
  }

  std::size_t count = 0;
  std::vector<std::string> lines;
};

/// What one pass over the objects did, or would do.
struct MigrationPass {
  std::size_t seen = 0;
  std::size_t rewritten = 0;
  std::size_t with_moved_entries = 0;
  /// For each manager that wrote through a version that is retired or gone, how many objects.
  std::map<std::string, std::size_t> appliers;
  std::map<std::string, std::size_t> updaters;
  ObjectNotes obstacles;
  ObjectNotes disowned;
};

struct MigrationReport {
  enum class Outcome {
    /// Nothing was written, because of the obstacles.
    blocked,
    /// Nothing was written, as was asked.
    dry_run,
    /// Some objects may have been written, but `status.storedVersions` was not.
    objects_failed,
    crd_changed,
    done,
  };

  Outcome outcome;
  std::string storage_version;
  /// What `status.storedVersions` listed besides.
  std::vector<std::string> former_versions;
  MigrationPass pass;
};

/// Tries every write as a dry run, and only if all pass, makes them and trims `status.storedVersions`. Each
/// write stands alone, so it may be interrupted and run again.
///
/// Throws ClusterError, and std::runtime_error if this CRD cannot be migrated as asked.
MigrationReport migrate(ApiClient& client, const MigrationRequest& request);

}  // namespace crdgate
