#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cluster/migrate/crd_update.hpp"
#include "cluster/migrate/hidden_values.hpp"
#include "cluster/migrate/object_restore.hpp"
#include "cluster/migrate/restore.hpp"
#include "cluster/migrate/rights.hpp"
#include "cluster/migrate/widening.hpp"

namespace crdgate {

using ObjectTest = std::function<bool(const SavedObject&)>;

/// The restore of one CRD and its objects, in the steps that all CRDs of a backup take together.
class CrdRestore {
 public:
  CrdRestore(PacedClient& client, const SavedCrd& saved, const RestoreRequest& options, WriteHost& host,
             RestoreReport& whole);
  /// Writes nothing. It plans the change of the CRD, and reports what the objects lack.
  void look();
  bool changes_crd() const;
  /// Takes what the look found out of the report, which is to tell what was really written.
  void forget_objects();
  void write_crd();
  /// An object whose owner is missing is put off, since the owner may come later in the backup.
  void write_objects();
  /// Tries the objects that were put off again. One that may not wait longer is created without its missing
  /// owners. Returns whether any has been dealt with.
  bool write_waiting_objects(const ObjectTest& may_wait);
  /// Whether an owner reference leads to an object of this CRD that could not be restored.
  bool has_failed(const Value& owner) const;
  /// A later run can still create these with their owners. Returns whether there was any.
  bool give_up_waiting_objects(const ObjectTest& has_failed_owner);
  /// From then on, an object or a value that goes was deleted by somebody, and no later run puts it back.
  void record_finish();
  const std::vector<SavedObject>& waiting() const { return waiting_; }
  RestoredCrd take_report() &&;

 private:
  void or_refuse(const std::function<void()>& step);
  /// False if there is none.
  bool read_installed();
  void find_lost_fields();
  /// An object can be saved at several versions. A copy that only a webhook could convert, and whose version
  /// has been retired since, gives way to one before it.
  void for_each_needed_object(const std::function<void(const SavedObject&)>& visit);
  void look_at_missing_crd();
  void look_at_objects();
  void require_rights_for(const SavedObject& object, const RestoreOutcome& outcome);
  void refuse_without_rights() const;
  HiddenFields hidden_fields_of(const Value& metadata, const Value& saved_owners) const;
  /// The CRD may yet be widened for a later object, and then show these values again.
  void note_hidden_values(const Value& metadata, const Value& saved_owners);
  void refuse_to_erase_hidden_values();
  void serve_version_of(const SavedObject& object);
  /// The API server wipes `managedFields` if a value does not fit the version of one of its entries, so those
  /// versions get the fields too.
  void make_room_for(const Value& wanted, const Version& saved);
  /// Only the webhook's author can make it keep a value, so the objects are stored as they were saved.
  void keep_from_lossy_webhook(const Value& wanted, const Version& saved, Conversions& conversions);
  void write_object(const SavedObject& object, bool may_wait_for_owner);
  void record(const SavedObject& object, const RestoreOutcome& outcome);

  PacedClient& client_;
  const SavedCrd& saved_;
  const RestoreRequest& options_;
  WriteHost& host_;
  RestoreReport& whole_;
  CrdWriter writer_;
  Rights rights_;
  std::optional<CrdGuard> guard_;
  std::optional<LostFields> lost_;
  std::optional<Widening> widening_;
  std::optional<ObjectRestore> objects_;
  bool has_written_crd_ = false;
  std::size_t total_ = 0;
  /// An object can be saved at several versions, and counts once.
  std::set<ObjectName> names_;
  std::set<std::string> created_;
  std::set<std::string> failed_;
  std::set<std::string> pending_;
  /// The live `metadata` of objects, and their saved `managedFields`.
  std::vector<std::pair<Value, Value>> may_hide_values_;
  std::vector<SavedObject> waiting_;
  RestoredCrd report_;
};

}  // namespace crdgate
