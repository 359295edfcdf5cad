#include "cluster/migrate/object_migration.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "cluster/client/url.hpp"
#include "cluster/migrate/field_sets.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/objects/normalize.hpp"

namespace crdgate {
namespace {

constexpr int most_conflicts = 20;
constexpr std::size_t most_invalid_fields_named = 3;
constexpr std::string_view own_manager = "crdgate";

const Value& resource_version(const Value& object) {
  return object["metadata"]["resourceVersion"];
}

/// The object as a write is meant to leave it, given the merge patch of its metadata.
Value with_moved_annotation(Value object, const Value& metadata_patch) {
  for (const auto& [key, text] : metadata_patch["annotations"].members()) {
    if (Value* annotations = object.find("metadata")->find("annotations")) annotations->set(key, text);
  }
  return object;
}

bool is_refused_by_rbac(const ClusterError& error) {
  return error.code == 403 &&
         error.status["message"].text().find(" is forbidden: User ") != std::string_view::npos;
}

/// The API server's own message can quote the object's values, so only what cannot is taken from it.
std::string refusal_without_values(const ClusterError& error) {
  const std::string_view message = error.status["message"].text();
  const std::size_t denial = message.find(" denied the request");
  if (message.starts_with("admission webhook ") && denial != std::string_view::npos) {
    return fmt::format("the {} denies a write", printable(message.substr(0, denial)));
  }
  std::vector<std::string> fields;
  for (const Value& cause : error.status["details"]["causes"].items()) {
    if (!cause["field"].text().empty()) fields.push_back(printable(cause["field"].text()));
  }
  if (error.code != 422 || fields.empty()) return fmt::format("the API server answered {}", error.code);
  return fmt::format("the API server finds it invalid at {}", list_some(fields, most_invalid_fields_named));
}

}  // namespace

/// The migration of one object at one resourceVersion.
class ObjectMigration::Attempt {
 public:
  Attempt(ObjectMigration& migration, const Value& object)
      : migration_(migration),
        client_(migration.client_),
        crd_(migration.crd_),
        object_(object),
        name_(name_of_object(object)),
        through_(&migration.storage_) {}

  /// Throws ClusterError, with the code 409 if the object has changed.
  ObjectOutcome run(bool is_dry_run) {
    plan_ownership();
    const bool has_former_storage = crd_.stored_versions() != std::vector{migration_.storage_.name};
    if (outcome_.obstacle.is_any() || (!outcome_.has_moved_entries && !has_former_storage)) return outcome_;

    std::vector<ObjectView> views{{&migration_.storage_, with_moved_annotation(object_, metadata_patch_)}};
    for (const Version* former : migration_.to_compare_) {
      views.push_back({former, with_moved_annotation(view_at(*former), metadata_patch_)});
    }
    const WriteCheck check(crd_, std::move(views), migration_.request_.allowed_changes);
    WriteDamage damage = rehearse(check);
    outcome_.renewed_metadata = std::move(damage.renewed_metadata);
    if (!outcome_.obstacle.is_any()) {
      if (std::string cause = obstacle_in(damage); !cause.empty()) outcome_.obstacle = {std::move(cause)};
    }
    if (outcome_.obstacle.is_any()) return outcome_;

    outcome_.lesser_losses = std::move(damage.lesser_losses);
    if (!is_dry_run) write(check);
    outcome_.is_rewritten = true;
    return outcome_;
  }

  /// The version of the latest write or dry run.
  const Version& through() const { return *through_; }

 private:
  void plan_ownership() {
    const std::set<std::string> retired = migration_.versions_to_leave(object_);
    for (const std::string& version : retired) {
      const VersionUse use(object_["metadata"], crd_, version);
      outcome_.appliers.insert(use.appliers.begin(), use.appliers.end());
      outcome_.updaters.insert(use.updaters.begin(), use.updaters.end());
    }
    MovedOwnership moved = move_ownership(
        object_, crd_, retired,
        [&](std::string_view name) -> const Value* {
          const Version* version = crd_.version(name);
          return crd_.conversion.by_webhook() && version != nullptr && version->served ? &view_at(*version)
                                                                                       : nullptr;
        },
        migration_.helm_.holds(object_));
    const auto applied = std::ranges::find_if(moved.unmatched, &UnmatchedField::is_applied);
    if (applied != moved.unmatched.end()) {
      outcome_.obstacle.cause = fmt::format(
          "{} applies {}, which has no certain counterpart in {}; apply it through that version first",
          quote(applied->manager), applied->path, printable(migration_.storage_.name));
      return;
    }
    outcome_.disowned = std::move(moved.unmatched);
    outcome_.has_moved_entries = !moved.metadata.is_null();
    metadata_patch_ = std::move(moved.metadata);
  }

  const Value& view_at(const Version& version) {
    Value& view = views_[&version];
    if (view.is_null()) view = client_.read_again({crd_, version.name}, object_);
    return view;
  }

  /// Tries the write as dry runs, chooses the version to make it through, and returns the damage it would do.
  WriteDamage rehearse(const WriteCheck& check) {
    const Version& storage = migration_.storage_;
    answer_ = patch(storage, true);
    WriteDamage damage = check.damage(storage, answer_);
    if (!damage.loss.empty()) return damage;

    if (crd_.conversion.by_webhook()) {
      for (const Version* former : migration_.to_compare_) {
        const Value& returned = round_trip(*former);
        if (returned.is_null()) return damage;
        WriteDamage of_round_trip = check.damage_by_round_trip(*former, returned);
        if (!of_round_trip.loss.empty()) return of_round_trip;
        std::ranges::move(of_round_trip.lesser_losses, std::back_inserter(damage.lesser_losses));
      }
    }
    // Who owns the fields after a write depends on the version that is really stored.
    if (migration_.is_preview()) {
      damage.wipes_owners = false;
      return damage;
    }
    const Version* former = damage.wipes_owners || adds_owner(answer_)
                                ? former_version_that_keeps_owners(check, answer_)
                                : nullptr;
    if (former != nullptr) damage.wipes_owners = false;
    chosen_ = former != nullptr ? former : &storage;
    return damage;
  }

  /// What the conversion webhook leaves of the object at a version, once it has been stored. A dry run
  /// through that version goes to storage and back. If the object is invalid there, the webhook itself is
  /// asked. Null, with an obstacle, if neither tells.
  const Value& round_trip(const Version& version) {
    Value& returned = round_trips_[&version];
    if (!returned.is_null()) return returned;
    try {
      returned = patch(version, true);
      if (!migration_.is_preview()) return returned;
    } catch (const ClusterError& error) {
      if (error.code != 422) throw;
    }
    std::optional<Value> converted = migration_.conversions_.round_trip(
        with_moved_annotation(view_at(version), metadata_patch_), crd_, version, migration_.storage_);
    if (converted) returned = std::move(*converted);
    if (returned.is_null()) {
      outcome_.obstacle = {
          fmt::format("it is invalid at {}, and {}; mend that, or correct what this command shows",
                      printable(version.name), migration_.conversions_.failure()),
          migration_.commands_.try_write(name_, version.name)};
    }
    return returned;
  }

  std::string obstacle_in(const WriteDamage& damage) {
    if (!damage.loss.empty()) return "it would " + damage.loss;
    if (damage.wipes_owners) return "any write would wipe its managedFields, since " + cause_of_wipe();
    for (const Version& version : crd_.versions) {
      const bool is_in_use = &version == crd_.preferred_version() ||
                             VersionUse(object_["metadata"], crd_, version.name).is_applied();
      if (version.storage || !version.served || !is_in_use) continue;
      if (const std::string fault = new_fault_at(version); !fault.empty()) {
        return fmt::format(
            "once it is stored with the defaults of {0}, {1} would refuse it: {2}; give that field a value which both versions take, or correct the CRD",
            printable(migration_.storage_.name), printable(version.name), fault);
      }
    }
    return "";
  }

  std::string cause_of_wipe() {
    const Version& storage = migration_.storage_;
    if (const std::string path = migration_.faults_.misfit_of(object_, crd_, storage); !path.empty())
      return fmt::format("{} does not fit its type in {}; correct that value", path, printable(storage.name));
    for (const std::string& name : versions_named_by(object_["metadata"], crd_)) {
      const Version* version = crd_.version(name);
      if (version == nullptr || version->storage || name == migration_.request_.retired) continue;
      const std::string path =
          crd_.conversion.by_webhook() ? "" : migration_.faults_.misfit_of(answer_, crd_, *version);
      return fmt::format("{} does not fit {}, which they name; add --retire {}",
                         path.empty() ? "a value" : path, printable(name), shell_word(printable(name)));
    }
    if (migration_.helm_.holds(object_))
      return fmt::format("Helm's entry names {}; upgrade that release first",
                         printable(migration_.request_.retired));
    return "a value does not fit the version of one of their entries; apply the object through the storage version";
  }

  /// The first thing that the version refuses of the object after the write, and not before.
  std::string new_fault_at(const Version& version) {
    Value after = answer_;
    if (crd_.conversion.by_webhook()) {
      after = round_trip(version);
      if (after.is_null()) return "";
    } else {
      WorkMeter meter;
      normalize_resource(after, crd_, migration_.storage_, meter);
    }
    std::set<std::string> faults = migration_.faults_.faults_of(std::move(after), crd_, version);
    if (faults.empty()) return "";
    for (const std::string& old : migration_.faults_.faults_of(view_at(version), crd_, version))
      faults.erase(old);
    return faults.empty() ? "" : *faults.begin();
  }

  /// A write through the storage version fills in that version's new defaults, as if this client had set
  /// them. Then the API server either makes crdgate their owner, so that others meet conflicts, or wipes all
  /// owners, since their versions lack the field. A write through the former version does neither.
  const Version* former_version_that_keeps_owners(const WriteCheck& check, const Value& answer_at_storage) {
    // A converter can drop what only the storage version holds, and no answer would show it. So the object
    // must be known to be stored at the version that the write goes through.
    const bool is_known_where_stored =
        migration_.to_compare_.size() == 1 && check.is_stored_at_former_version(answer_at_storage);
    if (crd_.conversion.by_webhook() && !is_known_where_stored) return nullptr;
    for (const std::string_view name : crd_.stored_versions()) {
      const Version* former = crd_.version(name);
      if (former == nullptr || former->storage || !former->served) continue;
      try {
        const Value answer = patch(*former, true);
        if (!check.damage(*former, answer).is_any() && !adds_owner(answer)) return former;
      } catch (const ClusterError& error) {
        const bool is_invalid_there = error.code == 422;
        if (!is_invalid_there) throw;
      }
    }
    return nullptr;
  }

  /// Whether the write leaves an entry of `managedFields` that it should not.
  bool adds_owner(const Value& answer) const {
    return (has_entry_of(answer["metadata"], own_manager) &&
            !has_entry_of(object_["metadata"], own_manager)) ||
           migration_.has_metadata_to_move(answer);
  }

  void write(const WriteCheck& check) {
    migration_.guard_.confirm_reads();
    try {
      const Value answer = patch(*chosen_, false);
      if (const WriteDamage damage = check.damage(*through_, answer); damage.is_any()) {
        outcome_.mishap = put_back(check, answer, damage);
      }
    } catch (const ClusterError&) {
      if (!client_.may_have_taken_effect()) throw;
      // With the answer lost, only a read can show what the write did.
      const Value current = client_.read({crd_, through_->name}, name_);
      WriteDamage damage = current.is_null() ? WriteDamage() : check.damage(*through_, current);
      if (!damage.is_any()) throw;
      outcome_.mishap = {
          fmt::format("The answer to a write was lost, and that write or another client's made it {}.",
                      in_words(damage)),
          std::move(damage.repairs)};
    }
  }

  static std::string in_words(const WriteDamage& damage) {
    return damage.loss.empty() ? "lose its managedFields" : damage.loss;
  }

  /// The repair is conditional, so it cannot undo another client's edit.
  Mishap put_back(const WriteCheck& check, const Value& answer, const WriteDamage& damage) {
    Mishap mishap{fmt::format("A write made it {}. The dry run of that write did not.", in_words(damage)),
                  damage.repairs};
    const auto repair = std::ranges::find(damage.repairs, through_->name, &Repair::version);
    if (repair == damage.repairs.end()) return mishap;
    Value operations = repair->patch;
    operations.push(Value::object(
        {{"op", "replace"}, {"path", "/metadata/resourceVersion"}, {"value", resource_version(answer)}}));
    try {
      const Value repaired = send(*through_, own_manager, false, "application/json-patch+json", operations);
      mishap.repairs = check.damage(*through_, repaired).repairs;
      mishap.account += mishap.repairs.empty() ? " Its values have been put back."
                                               : " A second write could not put its values back.";
    } catch (const ClusterError& error) {
      mishap.account += fmt::format(
          " Its values could not be put back: {}.",
          error.kind == ClusterError::Kind::refused ? refusal_without_values(error) : error.what());
    }
    return mishap;
  }

  /// Any write stores the object anew, so the patch holds none of its fields.
  Value patch(const Version& version, bool is_dry_run) {
    Value body;
    body.set("metadata", metadata_patch_).set("resourceVersion", resource_version(object_));
    // Whoever changes the annotation owns it afterwards, so that is done in the name of its owner.
    const bool moves_annotation = metadata_patch_.find("annotations") != nullptr;
    return send(version, moves_annotation ? last_applier(object_["metadata"]) : own_manager, is_dry_run,
                "application/merge-patch+json", body);
  }

  Value send(const Version& version, std::string_view manager, bool is_dry_run, std::string_view content_type,
             const Value& body) {
    through_ = &version;
    return client_.call(
        {.method = "PATCH",
         .path = fmt::format("{}?fieldManager={}{}", ObjectList(crd_, version.name).item_path(name_),
                             url_escape(manager), is_dry_run ? "&dryRun=All" : ""),
         .body = to_json(body),
         .content_type = content_type});
  }

  ObjectMigration& migration_;
  PacedClient& client_;
  const Crd& crd_;
  const Value& object_;
  const ObjectName name_;
  const Version* through_;
  /// The version to make the real write through.
  const Version* chosen_ = nullptr;
  /// To the dry run through the storage version.
  Value answer_;
  std::map<const Version*, Value> views_;
  std::map<const Version*, Value> round_trips_;
  /// Moves ownership. Null if there is none to move.
  Value metadata_patch_;
  ObjectOutcome outcome_;
};

ObjectMigration::ObjectMigration(PacedClient& client, CrdGuard& guard, const Crd& crd,
                                 const KubectlCommands& commands, std::vector<const Version*> to_compare,
                                 const MigrationRequest& request, HelmUsers& helm)
    : client_(client),
      guard_(guard),
      commands_(commands),
      crd_(crd),
      storage_(*crd_.storage_version()),
      to_compare_(std::move(to_compare)),
      request_(request),
      helm_(helm),
      conversions_(client.unpaced(), guard.crd()),
      faults_(client.release()) {}

ObjectOutcome ObjectMigration::migrate(Value object, bool is_dry_run) {
  const ObjectName name = name_of_object(object);
  for (int conflicts = 0; conflicts < most_conflicts; ++conflicts) {
    Attempt attempt(*this, object);
    try {
      return attempt.run(is_dry_run);
    } catch (const ClusterError& error) {
      if (!client_.concerns_one_object(error)) throw;
      // Admission can answer with any code, so only the object itself tells whether it has changed or gone.
      Value current = client_.read({crd_, storage_.name}, name);
      if (current.is_null()) return {};
      if (resource_version(current) == resource_version(object))
        return {.obstacle = obstacle_of(error, name, attempt.through())};
      if (!has_metadata_to_move(current)) return {.is_rewritten_by_other = true};
      object = std::move(current);
    }
  }
  return {.obstacle = {fmt::format("another client changed it during each of {} attempts", most_conflicts)}};
}

std::set<std::string> ObjectMigration::versions_to_leave(const Value& object) const {
  std::set<std::string> versions = versions_named_by(object["metadata"], crd_);
  std::erase_if(versions, [&](const std::string& name) {
    return name != request_.retired && crd_.version(name) != nullptr;
  });
  return versions;
}

bool ObjectMigration::has_metadata_to_move(const Value& object) {
  const auto as_it_is = [](std::string_view /*version*/) -> const Value* { return nullptr; };
  return !move_ownership(object, crd_, versions_to_leave(object), as_it_is, helm_.holds(object))
              .metadata.is_null();
}

Obstacle ObjectMigration::obstacle_of(const ClusterError& error, const ObjectName& object,
                                      const Version& through) const {
  if (is_refused_by_rbac(error)) return {error.what()};
  if (is_missing_namespace(error)) return commands_.missing_namespace(object);
  return {refusal_without_values(error) + "; this command shows why",
          commands_.try_write(object, through.name)};
}

}  // namespace crdgate
