#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "cluster/migrate/crd_guard.hpp"
#include "cluster/migrate/kubectl_commands.hpp"
#include "cluster/migrate/lost_fields.hpp"
#include "cluster/migrate/put_back.hpp"
#include "cluster/migrate/write_check.hpp"

namespace crdgate {

/// What restoring one object does, or would do.
struct RestoreOutcome {
  enum class Kind {
    /// The live object is the saved one. It may have lacked values.
    found,
    created,
    /// Another object has its name now.
    replaced,
    /// It was being deleted when it was saved.
    meant_to_go,
    /// An earlier run restored it, and it has been deleted since.
    deleted_again,
    /// It is to be created, and has an owner that is missing. Nothing was written.
    awaits_owner,
  };

  bool is_left_alone() const {
    return kind == Kind::replaced || kind == Kind::meant_to_go || kind == Kind::deleted_again;
  }

  Kind kind = Kind::found;
  Obstacle obstacle;
  /// As in WriteDamage.
  std::vector<std::string> renewed_metadata;
  /// What a write took although its dry run had not. No other write may follow it.
  std::vector<Repair> repairs;
  /// As in PutBack.
  std::set<std::string> restored;
  std::vector<std::string> superseded;
  std::vector<std::string> unplaced;
  /// The owners that are gone, and that a created object no longer names.
  std::vector<std::string> missing_owners;
};

/// The version that an object which was saved at `saved` is read and written through. Null if none is served
/// that would do.
const Version* version_to_restore_through(const Crd& crd, const Version& saved);

/// Restores the objects of one CRD, one at a time. Each write is conditional on what was read, is tried as a
/// dry run first, and has its answer checked.
class ObjectRestore {
 public:
  /// The references must outlive this.
  ObjectRestore(PacedClient& client, CrdGuard& guard, const LostFields& lost, const WriteOptions& options);

  /// What the object is to be, under `crd`, which is the guard's or a wider one. It only reads. The object is
  /// null if it needs no write.
  Value wanted(const SavedObject& saved, const Crd& crd, RestoreOutcome& outcome);

  /// Throws CrdChanged, and ClusterError unless the fault lies with this object.
  RestoreOutcome restore(const SavedObject& saved, bool may_wait_for_owner);

  const KubectlCommands& commands() const { return commands_; }

 private:
  class Attempt;

  RestoreOutcome::Kind relation_of(const Value& live, const SavedObject& saved) const;
  PutBack merge(const SavedObject& saved, const Value& live, const Crd& crd, const Version& through);
  const std::vector<const Version*>& versions_beside(const Version& through);

  PacedClient& client_;
  CrdGuard& guard_;
  const Crd& crd_;
  const LostFields& lost_;
  const WriteOptions& options_;
  KubectlCommands commands_;
  Conversions conversions_;
  std::map<const Version*, std::vector<const Version*>> to_compare_;
};

}  // namespace crdgate
