#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/client.hpp"
#include "cluster/migrate/object_notes.hpp"
#include "cluster/migrate/write_options.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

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
  /// The labels and annotations that are in the way, because a webhook gives them new values.
  std::set<std::string> renewed_metadata;
  /// As HelmUsers gives them. Helm's entries on their objects stay at the retired version.
  std::map<std::string, std::string> helm_releases;
  std::string release_search_failure;
};

struct MigrationReport {
  enum class Outcome {
    /// Nothing was written, because the move of storage would do harm or is denied.
    move_refused,
    /// No object was written, because of the obstacles.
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
  std::string group;
  std::string kind;
  std::string storage_version;
  /// The command that serves the retired version again, if it is not served. Helm needs that to upgrade.
  std::string serve_retired_command;
  /// Whether this migration changed the CRD's `spec`, and its storage version. In a dry run: whether it
  /// would.
  bool updates_crd = false;
  bool moves_storage = false;
  /// What `keeps_fields` changes in the storage version, as Widening tells.
  std::set<std::string> kept_fields;
  /// For a refusal: whether `keeps_fields` would change anything.
  bool could_keep_fields = false;
  /// False for a dry run that could not try the objects, since only the move makes that possible.
  bool has_tried_objects = true;
  /// What `status.storedVersions` listed besides.
  std::vector<std::string> former_versions;
  MigrationPass pass;
  /// For a refused move, a mishap and a failed call: what happened, and what to do.
  std::string account;
};

struct MigrationRequest : WriteOptions {
  /// The version to make the storage version first, if any.
  std::string to;
  /// Whether to add that version, as a copy of the storage version, if the CRD lacks it.
  bool adds_version = false;
  /// Whether to give the storage version the fields that it lacks, and that objects use.
  bool keeps_fields = false;
  /// The version to move ownership off, if any.
  std::string retired;
  /// Helm releases, as `NAMESPACE/NAME`, that the user knows not to name the retired version.
  std::vector<std::string> moved_releases;
  /// Whether the user knows that no release names it but those that the objects are annotated with.
  bool skips_release_search = false;
};

/// What a migration needs from the program that runs it.
class MigrationHost : public WriteHost {
 public:
  /// Called once, before the first write of any kind. Throws std::runtime_error.
  virtual void back_up(const Crd& crd) = 0;
  /// Called before the first write of an object, with what the look found. The writes erase the trace of who
  /// used a retired version, so a run that is cut short must have told that already.
  virtual void before_writing(const MigrationReport& look) = 0;
};

/// Moves the storage version if that is asked for, and the gate finds no harm in it. Then it tries every
/// write as a dry run, and only if all pass, makes them and trims `status.storedVersions`. Each write stands
/// alone, so it may be interrupted and run again.
///
/// Before any write, it throws ClusterError, or std::runtime_error if this CRD cannot be migrated as asked.
MigrationReport migrate(ApiClient& client, std::string_view crd, const MigrationRequest& request,
                        MigrationHost& host);

}  // namespace crdgate
