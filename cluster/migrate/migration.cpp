#include "cluster/migrate/migration.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "cluster/migrate/object_migration.hpp"
#include "validation/changes/compare_schemas.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// An API server goes on storing at the old version for a moment after a CRD changes.
constexpr std::chrono::seconds time_for_crd_to_take_effect{2};
constexpr std::size_t most_versions_named = 10;

template <typename... Arguments>
[[noreturn]] void cannot_migrate(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

void require_migratable(const Crd& crd, const std::string& retired) {
  const Version* storage = crd.storage_version();
  if (crd.is_terminating()) cannot_migrate("{} is being deleted", crd.name);
  if (storage == nullptr || !crd.is_established()) {
    cannot_migrate("{} is not established, so its objects cannot be read", crd.name);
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
                 quote(retired), list_some(names, most_versions_named));
}

/// The former storage versions that may show a value which the storage version does not keep.
std::vector<const Version*> versions_to_compare(const Crd& crd) {
  const Version& storage = *crd.storage_version();
  WorkMeter meter;
  const auto can_hold_more = [&](const Version& former) {
    Prover prover(meter);
    const SchemaDiff diff = compare_schemas(crd, former, crd, storage, prover);
    return std::ranges::count(diff.changes, Risk::drops_data, &Change::risk) > 0;
  };
  std::vector<const Version*> versions;
  for (const std::string_view name : crd.stored_versions()) {
    const Version* former = crd.version(name);
    if (former == nullptr || former == &storage) continue;
    if (crd.conversion.by_webhook() || can_hold_more(*former)) versions.push_back(former);
  }
  return versions;
}

struct StoppedByMishap : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Migration {
 public:
  Migration(ApiClient& client, const MigrationRequest& request, MigrationHost& host)
      : request_(request),
        host_(host),
        client_(client, request.calls_a_second),
        guard_(client_, request.crd),
        crd_(guard_.crd()),
        commands_(crd_, request.cluster_flags) {}

  MigrationReport run() && {
    require_migratable(crd_, request_.retired);
    const Version& storage = *crd_.storage_version();
    if (!storage.served) ask_to_serve(storage, "A write through another version could lose data");
    report_.storage_version = storage.name;
    for (const std::string_view version : crd_.stored_versions()) {
      if (version != storage.name) report_.former_versions.emplace_back(version);
    }
    try {
      report_.outcome = look_and_write();
    } catch (const CrdChanged&) {
      report_.outcome = Outcome::crd_changed;
    } catch (const StoppedByMishap& mishap) {
      report_.outcome = Outcome::mishap;
      report_.account = mishap.what();
    } catch (const ClusterError& error) {
      if (!has_begun_writing_) throw;
      report_.outcome = Outcome::call_failed;
      report_.account = error.what();
    }
    return std::move(report_);
  }

 private:
  using Outcome = MigrationReport::Outcome;

  Outcome look_and_write() {
    const auto first_write = std::chrono::steady_clock::now() + time_for_crd_to_take_effect;
    const bool must_trim = !report_.former_versions.empty();
    // The dry runs also prove each right that the writes need.
    if (must_trim) guard_.trim_stored_versions(true);
    pass_over(true);
    guard_.confirm_reads();
    if (report_.pass.obstacles.count > 0) return Outcome::blocked;
    if (request_.is_dry_run) return Outcome::dry_run;
    if (report_.pass.rewritten == 0 && !must_trim) return Outcome::done;

    host_.before_writing(report_);
    has_begun_writing_ = true;
    std::this_thread::sleep_until(first_write);
    pass_over(false);
    if (report_.pass.obstacles.count > 0) return Outcome::objects_failed;
    if (must_trim) guard_.trim_stored_versions(false);
    return Outcome::done;
  }

  [[noreturn]] void ask_to_serve(const Version& version, std::string_view reason) const {
    cannot_migrate(
        "objects may be stored as {0}, which is not served. {1}.\nServe {0} again:\n  {2}\nThen run this again, and afterwards switch {0} off:\n  {3}",
        quote(version.name), reason, commands_.set_served(version, true),
        commands_.set_served(version, false));
  }

  void pass_over(bool is_dry_run) {
    report_.pass = {};
    const std::vector<const Version*> to_compare = versions_to_compare(crd_);
    const auto unserved = std::ranges::find(to_compare, false, &Version::served);
    ObjectMigration objects(client_, guard_, commands_, to_compare, request_.retired);
    client_.for_each_object({crd_, report_.storage_version}, [&](const Value& object, std::size_t total) {
      // A CRD with no objects has nothing to compare.
      if (unserved != to_compare.end())
        ask_to_serve(**unserved, "Nothing can show what a write would take from them");
      record(printable(name_of_object(object).str()), objects.migrate(object, is_dry_run));
      host_.show_progress(is_dry_run ? "Checked" : "Migrated", report_.pass.seen, total);
    });
  }

  void record(const std::string& name, const ObjectOutcome& outcome) {
    MigrationPass& pass = report_.pass;
    ++pass.seen;
    for (const std::string& manager : outcome.appliers) ++pass.appliers[manager];
    for (const std::string& manager : outcome.updaters) ++pass.updaters[manager];
    if (outcome.mishap) throw StoppedByMishap(account_of(name, *outcome.mishap));
    if (!outcome.obstacle.empty()) {
      pass.obstacles.add(fmt::format("{}: {}{}{}", name, outcome.obstacle,
                                     outcome.command.empty() ? "" : ":\n    ", outcome.command));
      return;
    }
    pass.rewritten += outcome.is_rewritten ? 1 : 0;
    pass.rewritten_by_others += outcome.is_rewritten_by_other ? 1 : 0;
    pass.with_moved_entries += outcome.has_moved_entries ? 1 : 0;
    for (const UnmatchedField& field : outcome.disowned) {
      pass.disowned.add(fmt::format("{}: {} of {}", name, field.path, quote(field.manager)));
    }
    for (const std::string& path : outcome.lesser_losses)
      pass.lesser_losses.add(fmt::format("{}: {}", name, path));
  }

  std::string account_of(const std::string& name, const Mishap& mishap) {
    std::string text = fmt::format("Stopped at {}. {}\n", name, mishap.account);
    for (const Repair& repair : mishap.repairs) {
      try {
        text += fmt::format(
            "The values are saved in a file. Once you have removed the cause, put them back:\n  {}\n",
            commands_.apply_repair(repair, host_.save_patch(repair.patch)));
      } catch (const std::runtime_error& error) {
        text += fmt::format("The values could not be saved: {}.\n", error.what());
      }
    }
    return text;
  }

  const MigrationRequest& request_;
  MigrationHost& host_;
  PacedClient client_;
  CrdGuard guard_;
  const Crd& crd_;
  KubectlCommands commands_;
  MigrationReport report_{};
  bool has_begun_writing_ = false;
};

}  // namespace

MigrationReport migrate(ApiClient& client, const MigrationRequest& request, MigrationHost& host) {
  return Migration(client, request, host).run();
}

}  // namespace crdgate
