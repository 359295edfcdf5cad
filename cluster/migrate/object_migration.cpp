#include "cluster/migrate/object_migration.hpp"

#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "cluster/client/url.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"

namespace crdgate {
namespace {

constexpr int most_conflicts = 20;
constexpr int most_slow_errors = 10;
constexpr std::size_t most_invalid_fields_named = 3;
constexpr std::string_view own_manager = "crdgate";

const Value& resource_version(const Value& object) {
  return object["metadata"]["resourceVersion"];
}

bool has_own_entry(const Value& object) {
  return std::ranges::any_of(object["metadata"]["managedFields"].items(),
                             [](const Value& entry) { return entry["manager"].text() == own_manager; });
}

/// The object as a write is meant to leave it, given the merge patch of its metadata.
Value with_moved_annotation(Value object, const Value& metadata_patch) {
  for (const auto& [key, text] : metadata_patch["annotations"].members()) {
    if (Value* annotations = object.find("metadata")->find("annotations")) annotations->set(key, text);
  }
  return object;
}

std::string obstacle_in(const WriteDamage& damage) {
  if (!damage.loss.empty()) return "it would " + damage.loss;
  if (!damage.wipes_owners) return "";
  return "any write would wipe its managedFields, since a value does not fit the version of one of their entries; correct a value of the wrong type, or retire that version with --retire";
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
    if (!outcome_.obstacle.empty() || (!outcome_.has_moved_entries && !has_former_storage)) return outcome_;

    std::vector<ObjectView> views{{&migration_.storage_, with_moved_annotation(object_, metadata_patch_)}};
    for (const Version* former : migration_.to_compare_) {
      views.push_back({former, with_moved_annotation(view_at(*former), metadata_patch_)});
    }
    const WriteCheck check(crd_, std::move(views));
    WriteDamage damage = rehearse(check);
    outcome_.obstacle = obstacle_in(damage);
    if (damage.is_any()) return outcome_;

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
    MovedOwnership moved = move_ownership(object_, crd_, retired, [&](std::string_view name) -> const Value* {
      const Version* version = crd_.version(name);
      return crd_.conversion.by_webhook() && version != nullptr && version->served ? &view_at(*version)
                                                                                   : nullptr;
    });
    const auto applied = std::ranges::find_if(moved.unmatched, &UnmatchedField::is_applied);
    if (applied != moved.unmatched.end()) {
      outcome_.obstacle = fmt::format(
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
    if (view.is_null()) view = client_.read({crd_, version.name}, name_);
    if (resource_version(view) != resource_version(object_)) {
      throw ClusterError(ClusterError::Kind::refused, "the object changed between two reads", 409);
    }
    return view;
  }

  /// Tries the write as dry runs, chooses the version to make it through, and returns the damage it would do.
  WriteDamage rehearse(const WriteCheck& check) {
    const Version& storage = migration_.storage_;
    const Value answer = patch(storage, true);
    WriteDamage damage = check.damage(storage, answer);
    if (!damage.loss.empty()) return damage;

    if (crd_.conversion.by_webhook()) {
      // Only the API server can convert: a dry run through a former version goes to storage and back.
      for (const Version* former : migration_.to_compare_) {
        WriteDamage of_round_trip = check.damage_by_round_trip(*former, patch(*former, true));
        if (!of_round_trip.loss.empty()) return of_round_trip;
        std::ranges::move(of_round_trip.lesser_losses, std::back_inserter(damage.lesser_losses));
      }
    }
    if (damage.wipes_owners || adds_owner(answer)) {
      if (const Version* former = former_version_that_keeps_owners(check, answer)) {
        through_ = former;
        damage.wipes_owners = false;
        return damage;
      }
    }
    through_ = &storage;
    return damage;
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
    return (has_own_entry(answer) && !has_own_entry(object_)) ||
           !migration_.versions_to_leave(answer).empty();
  }

  void write(const WriteCheck& check) {
    migration_.guard_.confirm_reads();
    try {
      const Value answer = patch(*through_, false);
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
  std::map<const Version*, Value> views_;
  /// Moves ownership. Null if there is none to move.
  Value metadata_patch_;
  ObjectOutcome outcome_;
};

ObjectMigration::ObjectMigration(PacedClient& client, CrdGuard& guard, const KubectlCommands& commands,
                                 std::vector<const Version*> to_compare, std::string retired)
    : client_(client),
      guard_(guard),
      commands_(commands),
      crd_(guard.crd()),
      storage_(*crd_.storage_version()),
      to_compare_(std::move(to_compare)),
      retired_(std::move(retired)) {}

ObjectOutcome ObjectMigration::migrate(Value object, bool is_dry_run) {
  const ObjectName name = name_of_object(object);
  for (int conflicts = 0; conflicts < most_conflicts; ++conflicts) {
    Attempt attempt(*this, object);
    try {
      return attempt.run(is_dry_run);
    } catch (const ClusterError& error) {
      if (!concerns_one_object(error)) throw;
      // Admission can answer with any code, so only the object itself tells whether it has changed or gone.
      Value current = client_.read({crd_, storage_.name}, name);
      if (current.is_null()) return {};
      if (resource_version(current) == resource_version(object))
        return refused(error, name, attempt.through());
      if (versions_to_leave(current).empty()) return {.is_rewritten_by_other = true};
      object = std::move(current);
    }
  }
  return {.obstacle = fmt::format("another client changed it during each of {} attempts", most_conflicts)};
}

std::set<std::string> ObjectMigration::versions_to_leave(const Value& object) const {
  std::set<std::string> versions = versions_named_by(object["metadata"], crd_);
  std::erase_if(versions,
                [&](const std::string& name) { return name != retired_ && crd_.version(name) != nullptr; });
  return versions;
}

/// Some errors are retried for seconds, so a failing admission webhook must not be met once for each object.
bool ObjectMigration::concerns_one_object(const ClusterError& error) {
  if (error.kind != ClusterError::Kind::refused || error.code == 401) return false;
  const bool is_slow = error.code >= 500 || error.code == 429;
  return !is_slow || ++slow_errors_ <= most_slow_errors;
}

ObjectOutcome ObjectMigration::refused(const ClusterError& error, const ObjectName& object,
                                       const Version& through) const {
  if (is_refused_by_rbac(error)) return {.obstacle = error.what()};
  if (error.code == 404 && error.status["details"]["kind"].text() == "namespaces") {
    return {.obstacle = "its namespace is gone, so it cannot be written until that is created again",
            .command = commands_.create_namespace(object.namespace_name)};
  }
  return {.obstacle = refusal_without_values(error) + "; this command shows why",
          .command = commands_.try_write(object, through.name)};
}

}  // namespace crdgate
