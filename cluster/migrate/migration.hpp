#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/client.hpp"

namespace crdgate {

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
  std::size_t rewritten_by_others = 0;
  std::size_t with_moved_entries = 0;
  /// For each manager that wrote through a version that is retired or gone, how many objects.
  std::map<std::string, std::size_t> appliers;
  std::map<std::string, std::size_t> updaters;
  ObjectNotes obstacles;
  ObjectNotes disowned;
  /// Empty objects and deprecated status fields that the storage version does not keep.
  ObjectNotes lesser_losses;
};

struct MigrationReport {
  enum class Outcome {
    /// Nothing was written, because of the obstacles.
    blocked,
    /// Nothing was written, as was asked.
    dry_run,
    /// In this outcome and the next three, objects may have been written, but `status.storedVersions` was
    /// not.
    objects_failed,
    crd_changed,
    /// A write did harm that its dry run had not shown.
    mishap,
    call_failed,
    done,
  };

  Outcome outcome;
  std::string storage_version;
  /// What `status.storedVersions` listed besides.
  std::vector<std::string> former_versions;
  MigrationPass pass;
  /// For a mishap and a failed call: what happened, and what to do.
  std::string account;
};

struct MigrationRequest {
  std::string crd;
  /// The version to move ownership off, if any.
  std::string retired;
  bool is_dry_run = false;
  unsigned calls_a_second = 100;
  /// For the commands that are suggested: the `--kubeconfig` and `--context` given, each after a space.
  std::string cluster_flags;
};

/// What a migration needs from the program that runs it.
class MigrationHost {
 public:
  virtual ~MigrationHost() = default;

  /// `stage` is such as "Checked".
  virtual void show_progress(std::string_view stage, std::size_t done, std::size_t total) = 0;
  /// Called before the first write, with what the look found. The writes erase the trace of who used a
  /// retired version, so a run that is cut short must have told that already.
  virtual void before_writing(const MigrationReport& look) = 0;
  /// Saves values that the cluster no longer has, and returns the file's path. Throws std::runtime_error.
  virtual std::string save_patch(const Value& patch) = 0;
};

/// Tries every write as a dry run, and only if all pass, makes them and trims `status.storedVersions`. Each
/// write stands alone, so it may be interrupted and run again.
///
/// Before any write, it throws ClusterError, or std::runtime_error if this CRD cannot be migrated as asked.
MigrationReport migrate(ApiClient& client, const MigrationRequest& request, MigrationHost& host);

}  // namespace crdgate
