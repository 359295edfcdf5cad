#include "cluster/migrate/migration.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "cluster/migrate/object_migration.hpp"
#include "cluster/store/installed_crds.hpp"
#include "validation/changes/compare_schemas.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// An API server goes on storing at the old version for a moment after a CRD changes.
constexpr std::chrono::seconds time_for_crd_to_take_effect{2};

template <typename... Arguments>
[[noreturn]] void cannot_migrate(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

void require_migratable(const Crd& crd, const std::string& retired) {
  const Version* storage = crd.storage_version();
  if (crd.is_terminating()) cannot_migrate("{} is being deleted", crd.name);
  if (storage == nullptr || !storage->served || !crd.is_established()) {
    cannot_migrate(
        "the storage version of {} is not served, and a write through another version could lose data",
        crd.name);
  }
  if (retired == storage->name) {
    cannot_migrate(
        "{} is the storage version; first install a CRD with storage: true on the version that stays",
        quote(retired));
  }
  if (retired.empty() || crd.version(retired) != nullptr) return;
  std::vector<std::string> names;
  names.reserve(crd.versions.size());
  for (const Version& version : crd.versions) names.emplace_back(version.name);
  cannot_migrate("{} has no version {}, only {}. A version that is already gone needs no --retire", crd.name,
                 quote(retired), list_some(names, 10));
}

/// The former storage versions that may show a value which the storage version cannot hold.
std::vector<const Version*> versions_to_check_for_loss(const Crd& crd) {
  const Version& storage = *crd.storage_version();
  std::vector<const Version*> versions;
  WorkMeter meter;
  for (const std::string_view name : crd.stored_versions()) {
    const Version* former = crd.version(name);
    if (former == nullptr || former == &storage) continue;
    if (!crd.conversion.by_webhook()) {
      const SchemaDiff diff = compare_schemas(crd, *former, crd, storage, meter);
      const auto loss = std::ranges::find(diff.changes, Risk::drops_data, &Change::risk);
      if (loss == diff.changes.end()) continue;
      if (!former->served) {
        cannot_migrate(
            "objects stored as {0} may hold {1}, which {2} cannot. Serve {0} again, so that they can be "
            "checked",
            quote(name), loss->field, quote(storage.name));
      }
    }
    if (former->served) versions.push_back(former);
  }
  return versions;
}

class Migration {
 public:
  Migration(ApiClient& client, const MigrationRequest& request)
      : request_(request), client_(client, request.calls_a_second), crd_(read_crd(current_crd())) {}

  MigrationReport run() {
    using enum MigrationReport::Outcome;
    const auto first_write = std::chrono::steady_clock::now() + time_for_crd_to_take_effect;
    require_migratable(crd_, request_.retired);
    const std::vector<const Version*> may_lose = versions_to_check_for_loss(crd_);
    MigrationReport report{.storage_version = std::string(crd_.storage_version()->name)};
    for (const std::string_view version : crd_.stored_versions()) {
      if (version != report.storage_version) report.former_versions.emplace_back(version);
    }
    ObjectMigration objects(client_, crd_, request_.retired);
    report.pass = pass_over(objects, true);
    for (const Version* former : may_lose) look_for_loss(objects, *former, report.pass.obstacles);
    report.outcome = report.pass.obstacles.count > 0 ? blocked : request_.is_dry_run ? dry_run : done;
    if (report.outcome != done || (report.pass.rewritten == 0 && report.former_versions.empty()))
      return report;

    std::this_thread::sleep_until(first_write);
    if (is_same_spec(current_crd())) report.pass = pass_over(objects, false);
    report.outcome = report.pass.obstacles.count > 0 ? objects_failed
                     : trim_stored_versions()        ? done
                                                     : crd_changed;
    return report;
  }

 private:
  Value current_crd() { return client_.call({.path = crd_path(request_.crd)}); }

  bool is_same_spec(const Value& crd) const {
    return crd["metadata"]["uid"] == crd_.metadata()["uid"] &&
           crd["metadata"]["generation"].integer() == crd_.generation();
  }

  static std::string line_about(const Value& object, std::string_view text) {
    return fmt::format("{}: {}", printable(name_of_object(object).str()), text);
  }

  MigrationPass pass_over(ObjectMigration& objects, bool is_dry_run) {
    MigrationPass pass;
    client_.for_each_object(
        {crd_, crd_.storage_version()->name}, [&](const Value& object, std::size_t total) {
          const ObjectOutcome outcome = objects.migrate(object, is_dry_run);
          if (!outcome.obstacle.empty()) pass.obstacles.add(line_about(object, outcome.obstacle));
          pass.rewritten += outcome.is_rewritten ? 1 : 0;
          pass.with_moved_entries += outcome.has_moved_entries ? 1 : 0;
          for (const std::string& manager : outcome.appliers) ++pass.appliers[manager];
          for (const std::string& manager : outcome.updaters) ++pass.updaters[manager];
          for (const UnmatchedField& field : outcome.disowned) {
            pass.disowned.add(line_about(object, fmt::format("{} of {}", field.path, quote(field.manager))));
          }
          request_.on_progress(is_dry_run ? "Checked" : "Migrated", ++pass.seen, total);
        });
    return pass;
  }

  void look_for_loss(ObjectMigration& objects, const Version& former, ObjectNotes& obstacles) {
    std::size_t seen = 0;
    client_.for_each_object({crd_, former.name}, [&](const Value& object, std::size_t total) {
      if (const auto loss = objects.loss_from(former, object)) obstacles.add(line_about(object, *loss));
      request_.on_progress("Compared", ++seen, total);
    });
  }

  /// False if the CRD's spec has changed, since objects may then be stored at any version.
  bool trim_stored_versions() {
    const Value only_storage = Value::array({crd_.storage_version()->name});
    for (int attempts_left = 5;; --attempts_left) {
      const Value crd = current_crd();
      if (!is_same_spec(crd)) return false;
      if (crd["status"]["storedVersions"] == only_storage) return true;
      Value patch;
      patch.set("metadata", {}).set("resourceVersion", crd["metadata"]["resourceVersion"]);
      patch.set("status", {}).set("storedVersions", only_storage);
      try {
        client_.call({.method = "PATCH",
                      .path = crd_path(request_.crd) + "/status",
                      .body = to_json(patch),
                      .content_type = "application/merge-patch+json"});
        return true;
      } catch (const ClusterError& error) {
        if (error.code != 409 || attempts_left == 0) throw;
      }
    }
  }

  const MigrationRequest& request_;
  PacedClient client_;
  const Crd crd_;
};

}  // namespace

MigrationReport migrate(ApiClient& client, const MigrationRequest& request) {
  return Migration(client, request).run();
}

}  // namespace crdgate
