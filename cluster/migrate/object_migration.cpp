#include "cluster/migrate/object_migration.hpp"

#include <algorithm>
#include <map>
#include <thread>

#include <fmt/format.h>

#include "cluster/client/paging.hpp"
#include "cluster/client/url.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/objects/normalize.hpp"

namespace crdgate {
namespace {

constexpr std::chrono::seconds migration_call_timeout{60};
constexpr std::size_t migration_page_size = 100;
constexpr int most_conflicts = 20;
constexpr int most_server_errors = 10;

/// The first value that is missing afterwards. Nulls, and empty strings, lists and objects, do not count.
std::optional<std::string> first_lost_value(const Value& before, const Value& after, const Path& path) {
  for (const auto& [key, member] : before.members()) {
    if (path.is_root() && is_resource_field(key)) continue;
    if (auto lost = first_lost_value(member, after[key], path.key(key))) return lost;
  }
  for (std::size_t i = 0; i < before.items().size(); ++i) {
    const Value& item = i < after.items().size() ? after.items()[i] : Value();
    if (auto lost = first_lost_value(before.items()[i], item, path.index(i))) return lost;
  }
  const bool is_value = before.is_boolean() || before.is_number() || !before.text().empty();
  return is_value && after.is_null() ? std::optional(path.str()) : std::nullopt;
}

/// What a dry run shows that the write itself would take from the object, as a clause, or "".
std::string damage_by_write(const Value& before, const Value& after) {
  if (after["metadata"]["resourceVersion"] != before["metadata"]["resourceVersion"]) return "";
  if (const auto lost = first_lost_value(before, after, Path()))
    return fmt::format("it would lose {}", *lost);
  const bool loses_owners = !before["metadata"]["managedFields"].items().empty() &&
                            after["metadata"]["managedFields"].items().empty();
  return loses_owners ? "any write would wipe its managedFields; look for a value of the wrong type" : "";
}

/// Whether the object itself is gone, and not its whole version.
bool is_deleted(const ClusterError& error, const Value& object) {
  return error.code == 404 && error.status["details"]["name"] == object["metadata"]["name"];
}

}  // namespace

PacedClient::PacedClient(ApiClient& client, unsigned calls_a_second)
    : client_(client), interval_(std::chrono::nanoseconds(std::chrono::seconds(1)) / calls_a_second) {}

Value PacedClient::call(const ApiCall& call) {
  std::this_thread::sleep_until(next_call_);
  next_call_ = std::chrono::steady_clock::now() + interval_;
  const CallContext context(deadline_in(migration_call_timeout));
  Value answer;
  with_retries(context, {}, [&] { answer = client_.call(call, context); });
  return answer;
}

void PacedClient::for_each_object(const ObjectList& list,
                                  const std::function<void(const Value&, std::size_t total)>& visit) {
  const ListQuery query{.path = list.path(), .page_size = migration_page_size};
  std::size_t passed = 0;
  std::string token;
  do {
    const CallContext context(deadline_in(migration_call_timeout));
    std::vector<Value> page;
    Value metadata;
    with_retries(context, {}, [&] {
      page.clear();
      try {
        metadata =
            read_page(client_, query, token, context, {[&](Value item) { page.push_back(std::move(item)); }});
      } catch (const ClusterError& error) {
        // For a snapshot that has expired, the server offers to go on from the same key in a newer one.
        if (error.code == 410) token = error.status["metadata"]["continue"].text();
        throw;
      }
    });
    passed += page.size();
    for (const Value& object : page) visit(object, passed + metadata["remainingItemCount"].integer());
    token = metadata["continue"].text();
  } while (!token.empty());
}

ObjectMigration::ObjectMigration(PacedClient& client, const Crd& crd, std::string retired)
    : client_(client),
      crd_(crd),
      storage_(*crd.storage_version()),
      retired_(std::move(retired)),
      has_former_storage_(crd.stored_versions() != std::vector{storage_.name}) {}

ObjectOutcome ObjectMigration::migrate(Value object, bool is_dry_run) {
  for (int conflicts = 0; conflicts < most_conflicts; ++conflicts) {
    try {
      if (conflicts > 0) object = client_.call({.path = path_of(object, storage_.name)});
      return attempt(object, is_dry_run);
    } catch (const ClusterError& error) {
      if (is_deleted(error, object)) return {};
      if (!concerns_one_object(error)) throw;
      if (error.code != 409) return {.obstacle = error.what()};
    }
  }
  return {.obstacle = fmt::format("another client changed it during each of {} attempts", most_conflicts)};
}

ObjectOutcome ObjectMigration::attempt(const Value& object, bool is_dry_run) {
  ObjectOutcome outcome;
  std::set<std::string> retired = versions_named_by(object["metadata"]);
  std::erase_if(retired,
                [&](const std::string& name) { return name != retired_ && crd_.version(name) != nullptr; });
  for (const std::string& version : retired) {
    const VersionUse use(object["metadata"], version);
    outcome.appliers.insert(use.appliers.begin(), use.appliers.end());
    outcome.updaters.insert(use.updaters.begin(), use.updaters.end());
  }

  // If the object changes between the two reads, the write below meets a conflict.
  Value at_retired;
  const MovedOwnership moved = move_ownership(object, retired, [&](std::string_view name) -> const Value* {
    const Version* version = crd_.version(name);
    if (!crd_.conversion.by_webhook() || version == nullptr || !version->served) return nullptr;
    if (at_retired.is_null()) at_retired = client_.call({.path = path_of(object, name)});
    return &at_retired;
  });
  for (const UnmatchedField& field : moved.unmatched) {
    if (field.is_applied) {
      outcome.obstacle = fmt::format(
          "{} applies {}, which has no certain counterpart in {}; apply it through that version first",
          quote(field.manager), field.path, quote(storage_.name));
      return outcome;
    }
  }
  outcome.disowned = moved.unmatched;
  outcome.has_moved_entries = !moved.metadata.is_null();
  outcome.is_rewritten = outcome.has_moved_entries || has_former_storage_;
  if (!outcome.is_rewritten) return outcome;
  const Value written = patch(object, storage_.name, moved.metadata, is_dry_run);
  if (is_dry_run) outcome.obstacle = damage_by_write(object, written);
  return outcome;
}

std::optional<std::string> ObjectMigration::loss_from(const Version& former, const Value& object) {
  Value after = object;
  try {
    if (crd_.conversion.by_webhook()) {
      // A dry run converts to the storage version and back, as the write would.
      after = patch(object, former.name, {}, true);
      if (after["metadata"]["resourceVersion"] != object["metadata"]["resourceVersion"]) return std::nullopt;
    } else {
      prune_resource(after, crd_, storage_);
    }
    WorkMeter meter;
    if (former.schema) apply_defaults(after, *former.schema, meter);
  } catch (const ClusterError& error) {
    if (is_deleted(error, object)) return std::nullopt;
    if (!concerns_one_object(error)) throw;
    return fmt::format("it was not checked for loss at {}: {}", quote(former.name), error.what());
  }
  const auto lost = first_lost_value(object, after, Path());
  if (!lost) return std::nullopt;
  return fmt::format("it would lose {}, which {} shows and {} cannot hold", *lost, quote(former.name),
                     quote(storage_.name));
}

/// Each server error is retried for seconds, so a failing admission webhook must not be met once for each
/// object.
bool ObjectMigration::concerns_one_object(const ClusterError& error) {
  if (error.kind != ClusterError::Kind::refused || error.code == 401) return false;
  return (error.code < 500 && error.code != 429) || ++server_errors_ <= most_server_errors;
}

std::string ObjectMigration::path_of(const Value& object, std::string_view version) const {
  return ObjectList(crd_, version).item_path(name_of_object(object));
}

/// Any write stores the object anew, so a patch with nothing in it is enough, and cannot undo another edit.
Value ObjectMigration::patch(const Value& object, std::string_view version, Value metadata, bool is_dry_run) {
  // Whoever changes the annotation owns it afterwards, so that is done in the name of its owner.
  const std::string_view manager =
      metadata.find("annotations") != nullptr ? last_applier(object["metadata"]) : "crdgate";
  Value body = Value::object();
  if (!metadata.is_null()) {
    body.set("metadata", std::move(metadata)).set("resourceVersion", object["metadata"]["resourceVersion"]);
  }
  return client_.call({.method = "PATCH",
                       .path = fmt::format("{}?fieldManager={}{}", path_of(object, version),
                                           url_escape(manager), is_dry_run ? "&dryRun=All" : ""),
                       .body = to_json(body),
                       .content_type = "application/merge-patch+json"});
}

}  // namespace crdgate
