#include "cluster/migrate/object_restore.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cluster/migrate/field_sets.hpp"
#include "cluster/migrate/owner_references.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"

namespace crdgate {
namespace {

using Relation = RestoreOutcome::Kind;

constexpr int most_restore_conflicts = 20;
/// It owns what it writes only until the object's last write, which hands that to the former owners.
constexpr std::string_view restore_manager = "crdgate-restore";
/// On an object that was created again, until its status and its owners are back too.
constexpr std::string_view unfinished_annotation = "crdgate.dev/restoring";
/// On an object that was created again: the uid that it had. A later run knows it by that.
constexpr std::string_view former_uid_annotation = "crdgate.dev/former-uid";

bool is_unfinished(const Value& object) {
  return object["metadata"]["annotations"].find(unfinished_annotation) != nullptr;
}

bool has_status_from_others(const Value& object) {
  return std::ranges::any_of(object["metadata"]["managedFields"].items(), [](const Value& entry) {
    return entry["manager"].text() != restore_manager && entry["fieldsV1"].find("f:status") != nullptr;
  });
}

Value with_status_of(const Value& source, Value object) {
  object.erase("status");
  if (const Value* status = source.find("status")) object.set("status", *status);
  return object;
}

/// Ends the work on one object.
struct Blocked : std::exception {
  explicit Blocked(Obstacle found) : obstacle(std::move(found)) {}

  Obstacle obstacle;
};

}  // namespace

const Version* version_to_restore_through(const Crd& crd, const Version& saved) {
  const Version* version = crd.conversion.by_webhook() ? crd.version(saved.name) : crd.readable_version();
  return version != nullptr && version->served ? version : nullptr;
}

/// The writes of one object through one version.
class ObjectRestore::Attempt {
 public:
  Attempt(ObjectRestore& restore, const SavedObject& saved, const Version& through)
      : restore_(restore),
        client_(restore.client_),
        crd_(restore.crd_),
        saved_(saved),
        through_(through),
        list_(crd_, through.name),
        name_(name_of_object(saved.object)) {}

  RestoreOutcome run(bool may_wait_for_owner) && {
    for (int conflicts = 0; conflicts < most_restore_conflicts; ++conflicts) {
      try {
        read_and_write(may_wait_for_owner);
        return std::move(outcome_);
      } catch (const Blocked& blocked) {
        return std::move(*this).stopped_by(blocked.obstacle);
      } catch (const ClusterError& error) {
        if (!client_.concerns_one_object(error)) throw;
        if (is_missing_namespace(error))
          return std::move(*this).stopped_by(restore_.commands_.missing_namespace(name_));
        // The user holds the values that the message can quote.
        if (error.code != 409) return std::move(*this).stopped_by({error.what()});
      }
    }
    return std::move(*this).stopped_by(
        {fmt::format("another client changed it during each of {} attempts", most_restore_conflicts)});
  }

 private:
  RestoreOutcome stopped_by(Obstacle obstacle) && {
    outcome_.obstacle = std::move(obstacle);
    return std::move(outcome_);
  }

  void read_and_write(bool may_wait_for_owner) {
    Value live = client_.read(list_, name_);
    outcome_.kind = restore_.relation_of(live, saved_);
    if (outcome_.is_left_alone()) return;
    if (live.is_null()) {
      const Value object = object_to_create();
      if (may_wait_for_owner && !outcome_.missing_owners.empty()) {
        outcome_ = {.kind = Relation::awaits_owner};
        return;
      }
      live = write("POST", list_.collection_of(name_),
                   through_.has_status() ? with_status_of({}, object) : object);
      if (restore_.options_.is_dry_run) return;
    }
    if (owners_before_.is_null()) owners_before_ = live["metadata"]["managedFields"];

    PutBack merged = restore_.merge(saved_, live, crd_, through_);
    outcome_.superseded = std::move(merged.superseded);
    outcome_.unplaced = std::move(merged.unplaced);
    if (merged.object != live) {
      require_nothing_hidden(live);
      live = update(live, merged.object);
    }
    outcome_.restored.insert(merged.restored.begin(), merged.restored.end());
    if (!restore_.options_.is_dry_run) return_ownership(live);
  }

  Value object_to_create() {
    Value object = saved_.object;
    object.set("apiVersion", api_version());
    Value& metadata = *object.find("metadata");
    Value& annotations = metadata.set("annotations", metadata["annotations"]);
    for (const auto& [key, text] : saved_.noted_metadata["annotations"].members()) annotations.set(key, text);
    annotations.set(unfinished_annotation, "true");
    if (const Value* uid = saved_.noted_metadata.find("uid")) annotations.set(former_uid_annotation, *uid);

    // The garbage collector deletes an object whose owners' uids are gone.
    outcome_.missing_owners.clear();
    Value references = Value::array();
    for (const Value& reference : metadata["ownerReferences"].items()) {
      Value current = current_reference(client_, reference, name_.namespace_name);
      if (!current.is_null()) {
        references.push(std::move(current));
      } else {
        outcome_.missing_owners.push_back(
            printable(fmt::format("{} {}", reference["kind"].text(), reference["name"].text())));
      }
    }
    metadata.set("ownerReferences", std::move(references));
    return object;
  }

  /// A write erases what its version cannot show of an object that is stored at another.
  void require_nothing_hidden(const Value& live) {
    for (const Version* other : restore_.versions_beside(through_)) {
      if (!other->served) {
        throw Blocked(
            {fmt::format("it may be stored as {}, which is not served and may hold more; serve that again",
                         printable(other->name)),
             restore_.commands_.set_served(*other, true)});
      }
      const Value view = client_.read_again({crd_, other->name}, live);
      const std::optional<Value> returned = restore_.conversions_.round_trip(view, crd_, *other, through_);
      if (!returned) throw Blocked({restore_.conversions_.failure()});
      const WriteDamage damage = WriteCheck(crd_, {{other, view}}).damage_by_round_trip(*other, *returned);
      if (!damage.loss.empty())
        throw Blocked({fmt::format("a write through {} would {}", printable(through_.name), damage.loss)});
    }
  }

  Value update(Value live, const Value& wanted) {
    const std::string path = list_.item_path(name_);
    if (!through_.has_status()) return write("PUT", path, wanted);
    if (const Value rest = with_status_of(live, wanted); rest != live) {
      const Value answer = write("PUT", path, rest);
      // The status may be refused, and the other fields must not stay with the restore then.
      if (!restore_.options_.is_dry_run) live = is_unfinished(answer) ? answer : return_ownership(answer);
    }
    const Value with_status = with_status_of(wanted, live);
    return with_status == live ? live : write("PUT", path + "/status", with_status);
  }

  /// Returns the answer to the write, or to its dry run if no more was asked for.
  Value write(std::string_view method, const std::string& path, Value object) {
    const WriteCheck check(crd_, {{&through_, object}}, restore_.options_.allowed_changes);
    ApiCall call{.method = method,
                 .path = fmt::format("{}?fieldManager={}&dryRun=All", path, restore_manager),
                 .body = to_json(object)};
    Value answer = client_.call(call);
    WriteDamage damage = check.damage(through_, answer);
    if (damage.wipes_owners && move_updaters(object)) {
      call.body = to_json(object);
      answer = client_.call(call);
      damage = check.damage(through_, answer);
    }
    outcome_.renewed_metadata = std::move(damage.renewed_metadata);
    if (!damage.loss.empty()) throw Blocked({"a write would " + damage.loss});
    if (damage.wipes_owners) throw Blocked(owners_at_stake(object));
    if (restore_.options_.is_dry_run) return answer;

    restore_.guard_.confirm_reads();
    call.path = fmt::format("{}?fieldManager={}", path, restore_manager);
    answer = client_.call(call);
    damage = check.damage(through_, answer);
    if (damage.loss.empty()) return answer;
    outcome_.repairs = std::move(damage.repairs);
    throw Blocked({fmt::format("a write made it {}, which the dry run of that write did not", damage.loss)});
  }

  /// The API server wipes all owners if a value does not fit the version of one of their entries. The version
  /// of an applier's entry tells which manifests must change, and stays. Returns whether any other has moved.
  bool move_updaters(Value& object) const {
    Value entries;
    for (Value entry : object["metadata"]["managedFields"].items()) {
      if (entry["operation"].text() != "Apply" && !is_helm_entry(entry))
        entry.set("apiVersion", api_version());
      add_entry(entries, std::move(entry));
    }
    if (entries == object["metadata"]["managedFields"]) return false;
    object.find("metadata")->set("managedFields", std::move(entries));
    return true;
  }

  Obstacle owners_at_stake(const Value& object) const {
    std::set<std::string> versions = versions_named_by(object["metadata"], crd_);
    versions.erase(std::string(through_.name));
    if (versions.empty()) return {"a write would wipe its managedFields, since a value has the wrong type"};
    const std::string& other = *versions.begin();
    return {
        fmt::format("a write would wipe its managedFields, which name {}; first move them off that version",
                    printable(other)),
        migrate_command(crd_.name, crd_.version(other) != nullptr ? other : "") +
            restore_.options_.cluster_flags};
  }

  /// Whoever changes a value owns it afterwards. So a last write, which changes none, hands the values back.
  /// Returns the object as it is then.
  Value return_ownership(const Value& live) {
    Value object = live;
    Value& metadata = *object.find("metadata");
    if (has_entry_of(metadata, restore_manager)) {
      const Value& entries = live["metadata"]["managedFields"];
      const Value saved = saved_owners(entries);
      Value returned = is_unfinished(live) ? replace_entries(entries, restore_manager, saved)
                                           : return_fields(entries, restore_manager, owners_before_, saved);
      if (!returned.items().empty()) metadata.set("managedFields", std::move(returned));
    }
    if (is_unfinished(live)) metadata.find("annotations")->erase(unfinished_annotation);
    if (object == live) return object;
    require_nothing_hidden(live);
    return write("PUT", list_.item_path(name_), std::move(object));
  }

  /// The saved entries, each at the version that its manager uses now, or else at one that is served.
  Value saved_owners(const Value& live_entries) const {
    Value entries = saved_.noted_metadata["managedFields"];
    for (Value& entry : entries.items()) {
      const auto current = std::ranges::find_if(live_entries.items(), [&](const Value& other) {
        return other["manager"] == entry["manager"] && other["operation"] == entry["operation"];
      });
      const Version* version = crd_.version(version_of(entry["apiVersion"]));
      if (current != live_entries.items().end()) {
        entry.set("apiVersion", (*current)["apiVersion"]);
      } else if (version == nullptr || !version->served) {
        entry.set("apiVersion", api_version());
      }
    }
    return entries;
  }

  std::string api_version() const { return fmt::format("{}/{}", crd_.group, through_.name); }

  ObjectRestore& restore_;
  PacedClient& client_;
  const Crd& crd_;
  const SavedObject& saved_;
  const Version& through_;
  const ObjectList list_;
  const ObjectName name_;
  /// The `managedFields` before the first write.
  Value owners_before_;
  RestoreOutcome outcome_;
};

ObjectRestore::ObjectRestore(PacedClient& client, CrdGuard& guard, const LostFields& lost,
                             const WriteOptions& options)
    : client_(client),
      guard_(guard),
      crd_(guard.crd()),
      lost_(lost),
      options_(options),
      commands_(crd_, options.cluster_flags),
      conversions_(client.unpaced(), crd_) {}

Value ObjectRestore::wanted(const SavedObject& saved, const Crd& crd, RestoreOutcome& outcome) {
  const Version* readable = version_to_restore_through(crd_, *saved.version);
  // What the object lacks cannot be seen until its version is served again.
  if (readable == nullptr) return saved.object;
  const Value live = client_.read({crd_, readable->name}, name_of_object(saved.object));
  outcome.kind = relation_of(live, saved);
  if (outcome.is_left_alone()) return {};
  if (live.is_null()) return saved.object;
  PutBack merged = merge(saved, live, crd, *readable);
  outcome.restored.insert(merged.restored.begin(), merged.restored.end());
  outcome.superseded = std::move(merged.superseded);
  outcome.unplaced = std::move(merged.unplaced);
  return merged.object == live ? Value() : std::move(merged.object);
}

RestoreOutcome ObjectRestore::restore(const SavedObject& saved, bool may_wait_for_owner) {
  const Version* through = version_to_restore_through(crd_, *saved.version);
  if (through == nullptr) throw CrdChanged();
  RestoreOutcome outcome = Attempt(*this, saved, *through).run(may_wait_for_owner);
  // The storage version can have a newer default, which the versions in `managedFields` have no place for.
  const Version* as_saved = crd_.version(saved.version->name);
  if (outcome.obstacle.is_any() && outcome.repairs.empty() && as_saved != nullptr && as_saved != through &&
      as_saved->served) {
    RestoreOutcome second = Attempt(*this, saved, *as_saved).run(may_wait_for_owner);
    if (!second.obstacle.is_any() || !second.repairs.empty()) return second;
  }
  return outcome;
}

Relation ObjectRestore::relation_of(const Value& live, const SavedObject& saved) const {
  if (live.is_null() && !saved.noted_metadata["deletionTimestamp"].is_null()) return Relation::meant_to_go;
  if (live.is_null()) return lost_.record().has_restored(saved) ? Relation::deleted_again : Relation::created;
  if (is_unfinished(live)) return Relation::created;
  const Value& metadata = live["metadata"];
  const Value& saved_uid = saved.noted_metadata["uid"];
  const bool is_same = saved_uid.is_null() || saved_uid == metadata["uid"] ||
                       saved_uid == metadata["annotations"][former_uid_annotation];
  return is_same ? Relation::found : Relation::replaced;
}

PutBack ObjectRestore::merge(const SavedObject& saved, const Value& live, const Crd& crd,
                             const Version& through) {
  const Schema* saved_schema = saved.version->schema.get();
  if (!is_unfinished(live)) {
    const std::optional<Value> remains = lost_.remains_of(saved, crd, conversions_);
    const Value& saved_owners = saved.noted_metadata["managedFields"];
    return put_back({saved.object, remains ? &*remains : nullptr, live, saved_schema, through.schema.get(),
                     saved_owners.is_null()
                         ? Value()
                         : newly_applied_fields(live["metadata"]["managedFields"], saved_owners)});
  }
  // A create drops the status, and nothing else. A controller may have begun to write a new one since.
  if (!has_status_from_others(live) && saved.object.find("status") != nullptr)
    return {with_status_of(saved.object, live)};
  const Value remains = with_status_of({}, saved.object);
  return put_back({saved.object, &remains, live, saved_schema, through.schema.get()});
}

const std::vector<const Version*>& ObjectRestore::versions_beside(const Version& through) {
  if (!to_compare_.contains(&through)) to_compare_[&through] = versions_to_compare(crd_, through);
  return to_compare_[&through];
}

}  // namespace crdgate
