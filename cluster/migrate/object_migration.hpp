#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/migrate/conversions.hpp"
#include "cluster/migrate/crd_guard.hpp"
#include "cluster/migrate/fault_check.hpp"
#include "cluster/migrate/helm_users.hpp"
#include "cluster/migrate/kubectl_commands.hpp"
#include "cluster/migrate/migration.hpp"
#include "cluster/migrate/ownership.hpp"
#include "cluster/migrate/write_check.hpp"

namespace crdgate {

/// A write that did harm although its dry run showed none. No other write may follow it.
struct Mishap {
  /// What the write did, and what has been done about it, in whole sentences.
  std::string account;
  /// What is still to be put back.
  std::vector<Repair> repairs;
};

/// What migrating one object does, or would do.
struct ObjectOutcome {
  Obstacle obstacle;
  std::optional<Mishap> mishap;
  bool is_rewritten = false;
  /// Any write stores an object at the storage version, so another client's write has done the job.
  bool is_rewritten_by_other = false;
  bool has_moved_entries = false;
  /// Managers that wrote through a version that is retired or gone.
  std::set<std::string> appliers;
  std::set<std::string> updaters;
  /// Fields that only an updater owned, and that it no longer will.
  std::vector<UnmatchedField> disowned;
  /// As in WriteDamage.
  std::vector<std::string> lesser_losses;
  std::vector<std::string> renewed_metadata;
};

/// Migrates the objects of one CRD, one at a time. Each write is conditional on the resourceVersion that was
/// read, is tried as a dry run first, and has its answer checked.
class ObjectMigration {
 public:
  /// `crd` is the guard's, or for a preview in dry runs, that CRD with another storage version. The storage
  /// version must be served. So must the versions `to_compare`, which are the former storage versions that
  /// can show more than it. The references must outlive this.
  ObjectMigration(PacedClient& client, CrdGuard& guard, const Crd& crd, const KubectlCommands& commands,
                  std::vector<const Version*> to_compare, const MigrationRequest& request, HelmUsers& helm);

  /// Rewrites an object that was read at the storage version. If it has changed since, it starts again.
  /// Throws CrdChanged, and ClusterError unless the fault lies with this object.
  ObjectOutcome migrate(Value object, bool is_dry_run);

 private:
  class Attempt;

  /// The versions that an object's metadata names, and that are retired or gone.
  std::set<std::string> versions_to_leave(const Value& object) const;
  /// Whether any of its metadata has yet to move off those.
  bool has_metadata_to_move(const Value& object);
  bool is_preview() const { return &crd_ != &guard_.crd(); }
  Obstacle obstacle_of(const ClusterError& error, const ObjectName& object, const Version& through) const;

  PacedClient& client_;
  CrdGuard& guard_;
  const KubectlCommands& commands_;
  const Crd& crd_;
  const Version& storage_;
  std::vector<const Version*> to_compare_;
  const MigrationRequest& request_;
  HelmUsers& helm_;
  Conversions conversions_;
  FaultCheck faults_;
};

}  // namespace crdgate
