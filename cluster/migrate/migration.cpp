#include "cluster/migrate/migration.hpp"

#include <algorithm>
#include <thread>

#include <fmt/format.h>

#include "cluster/migrate/crd_update.hpp"
#include "cluster/migrate/object_migration.hpp"
#include "cluster/migrate/widening.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_versions_named = 10;

template <typename... Arguments>
[[noreturn]] void cannot_migrate(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

std::string versions_in_words(const Crd& crd) {
  std::vector<std::string> names;
  names.reserve(crd.versions.size());
  for (const Version& version : crd.versions) names.emplace_back(version.name);
  return list_some(names, most_versions_named);
}

/// The version that kubectl would prefer with the retired one gone. Empty if there is no other.
std::string successor_of(Crd crd, std::string_view retired) {
  std::erase_if(crd.versions, [&](const Version& version) { return version.name == retired; });
  const Version* preferred = crd.preferred_version();
  return preferred != nullptr ? std::string(preferred->name) : "";
}

void require_migratable(const Crd& crd, const MigrationRequest& request) {
  const Version* storage = crd.storage_version();
  const std::string& retired = request.retired;
  if (crd.is_terminating()) cannot_migrate("{} is being deleted", crd.name);
  if (storage == nullptr || !crd.is_established()) {
    cannot_migrate("{} is not established, so its objects cannot be read", crd.name);
  }
  if (request.to.empty() && retired == storage->name) {
    const std::string successor = successor_of(crd, retired);
    if (successor.empty()) {
      cannot_migrate(
          "{} is the storage version, and {} serves no other. Name the version that follows it with --to and --add-version",
          quote(retired), crd.name);
    }
    cannot_migrate("{} is the storage version. To move the objects to {}, run:\n  {} --to {}{}{}",
                   quote(retired), successor, migrate_command(crd.name, retired), shell_word(successor),
                   request.is_dry_run ? " --dry-run" : "", request.cluster_flags);
  }
  if (!request.to.empty() && crd.version(request.to) == nullptr && !request.adds_version) {
    cannot_migrate("{} has no version {}, only {}. To add it as a copy of {}, pass --add-version", crd.name,
                   quote(request.to), versions_in_words(crd), storage->name);
  }
  if (retired.empty() || crd.version(retired) != nullptr) return;
  cannot_migrate("{} has no version {}, only {}. A version that is already gone needs no --retire", crd.name,
                 quote(retired), versions_in_words(crd));
}

/// A version that the CRD lacks is added with the schema of the storage version, which every object fits. The
/// release that brings the real one is then judged as any change of a schema is.
Crd with_storage_at(const Crd& crd, std::string_view name) {
  Value versions = (*crd.document)["spec"]["versions"];
  if (crd.version(name) == nullptr) {
    Value& copy = versions.push(versions.items()[crd.storage_version() - crd.versions.data()]);
    copy.set("name", name);
    copy.erase("deprecated");
    copy.erase("deprecationWarning");
  }
  return with_versions(crd, storing_at(std::move(versions), name));
}

class Migration {
 public:
  Migration(ApiClient& client, std::string_view crd, const MigrationRequest& request, MigrationHost& host)
      : request_(request),
        host_(host),
        client_(client, request.calls_a_second),
        writer_(client_, request.cluster_flags),
        guard_(std::in_place, client_, crd) {}

  MigrationReport run() && {
    require_migratable(guard_->crd(), request_);
    report_.group = guard_->crd().group;
    report_.kind = guard_->crd().names.kind;
    if (const Version* retired = guard_->crd().version(request_.retired);
        retired != nullptr && !retired->served)
      report_.serve_retired_command =
          KubectlCommands(guard_->crd(), request_.cluster_flags).set_served(*retired, true);
    try {
      const std::optional<Outcome> early_end = update_crd();
      report_.outcome = early_end ? *early_end : look_and_write();
    } catch (const CrdWriteRefused& refused) {
      report_.outcome = Outcome::move_refused;
      report_.account = refused.what();
    } catch (const CrdChanged&) {
      report_.outcome = Outcome::crd_changed;
    } catch (const StoppedByMishap& mishap) {
      report_.outcome = Outcome::mishap;
      report_.account = mishap.what();
    } catch (const ClusterError& error) {
      if (!has_begun_writing_) throw;
      report_.outcome = Outcome::call_failed;
      if (!is_rewriting_) report_.pass = {};
      report_.account = error.what();
    }
    return std::move(report_);
  }

 private:
  using Outcome = MigrationReport::Outcome;

  /// Moves the storage version, and gives it the fields to keep. Returns nothing if the migration goes on.
  std::optional<Outcome> update_crd() {
    const Crd installed = guard_->crd();
    Crd updated = request_.to.empty() ? installed : with_storage_at(installed, request_.to);
    if (request_.keeps_fields) {
      const Widening widening = widened_for_objects(updated);
      report_.kept_fields = widening.changes();
      updated = widening.crd();
    }
    if (has_same_spec(*installed.document, *updated.document)) return std::nullopt;
    aim_at(updated);
    const Version* target = installed.version(report_.storage_version);
    if (target == nullptr && installed.conversion.by_webhook()) require_no_objects(installed);
    try {
      writer_.try_update(*guard_, updated);
    } catch (const CrdWriteRefused&) {
      note_fields_to_keep(updated);
      throw;
    }
    guard_->trim_stored_versions(true);

    // Until the update, a dry run is stored at the old version, which hides what only the new one holds.
    report_.has_tried_objects = target != nullptr && target->served && report_.kept_fields.empty() &&
                                std::ranges::count(installed.stored_versions(), target->name) == 0;
    if (report_.has_tried_objects) {
      pass_over(updated, true);
    } else if (!installed.conversion.by_webhook()) {
      look_for_frozen_objects(updated);
    }
    if (report_.pass.obstacles.count > 0) return Outcome::blocked;
    if (!request_.is_dry_run) {
      begin_writing();
      writer_.update(*guard_, updated);
    }
    report_.updates_crd = true;
    report_.moves_storage = target == nullptr || !target->storage;
    if (request_.is_dry_run) return Outcome::dry_run;
    std::this_thread::sleep_for(time_for_crd_to_take_effect);
    guard_.emplace(client_, installed.name);
    if (!has_same_spec(*guard_->crd().document, *updated.document)) throw CrdChanged();
    return std::nullopt;
  }

  /// Stands in for the dry runs that only the update makes possible. A frozen object could not be rewritten.
  void look_for_frozen_objects(const Crd& updated) {
    const Crd& installed = guard_->crd();
    const Version* readable = installed.readable_version();
    if (readable == nullptr) return;
    FaultCheck faults(client_.release());
    client_.for_each_object({installed, readable->name}, [&](const Value& object, std::size_t /*total*/) {
      const std::set<std::string> found = faults.faults_of(object, updated, *updated.storage_version(), true);
      if (found.empty()) return;
      report_.pass.obstacles.add(fmt::format("{}: {} would refuse it: {}",
                                             printable(name_of_object(object).str()),
                                             printable(report_.storage_version), *found.begin()));
    });
  }

  void note_fields_to_keep(const Crd& crd) {
    report_.could_keep_fields = !request_.keeps_fields && !widened_for_objects(crd).changes().empty();
  }

  /// With a conversion webhook, no schema decides what is kept.
  Widening widened_for_objects(const Crd& crd) {
    const Crd& installed = guard_->crd();
    Widening widening(crd, client_.release());
    if (installed.conversion.by_webhook()) return widening;
    for (const Version* version : versions_that_show_all(installed)) {
      client_.for_each_object({installed, version->name}, [&](const Value& object, std::size_t /*total*/) {
        widening.keep_values(crd.storage_version()->name, object, *version);
      });
    }
    return widening;
  }

  /// The installed webhook does not know a version that is added.
  void require_no_objects(const Crd& installed) {
    if (installed.readable_version() == nullptr) cannot_migrate("{} serves no version", installed.name);
    client_.for_each_object({installed, installed.readable_version()->name}, [&](const Value&, std::size_t) {
      cannot_migrate(
          "{} has objects, and only its conversion webhook can convert them to {}. Install that webhook, with a CRD that has both versions",
          installed.name, quote(request_.to));
    });
  }

  void aim_at(const Crd& crd) {
    const Version& storage = *crd.storage_version();
    if (!storage.served) ask_to_serve(crd, storage, "A write through another version could lose data");
    to_compare_ = versions_to_compare(crd, storage);
    report_.storage_version = storage.name;
    report_.former_versions.clear();
    for (const std::string_view version : crd.stored_versions()) {
      if (version != storage.name) report_.former_versions.emplace_back(version);
    }
  }

  Outcome look_and_write() {
    const Crd& crd = guard_->crd();
    aim_at(crd);
    const auto first_write =
        deadline_in(report_.updates_crd ? std::chrono::seconds(0) : time_for_crd_to_take_effect);
    const auto must_trim = [&] {
      return !report_.former_versions.empty() ||
             (!held_version().empty() && std::ranges::count(crd.stored_versions(), held_version()) == 0);
    };
    // The dry runs also prove each right that the writes need.
    if (must_trim()) guard_->trim_stored_versions(true);
    pass_over(crd, true);
    guard_->confirm_reads();
    if (report_.pass.obstacles.count > 0) {
      note_fields_to_keep(crd);
      return Outcome::blocked;
    }
    if (request_.is_dry_run) return Outcome::dry_run;
    begin_writing();
    if (!request_.to.empty() || request_.keeps_fields) writer_.release_fields(crd);
    if (report_.pass.rewritten == 0 && !must_trim()) return Outcome::done;

    host_.before_writing(report_);
    std::this_thread::sleep_until(first_write);
    is_rewriting_ = true;
    pass_over(crd, false);
    if (report_.pass.obstacles.count > 0) return Outcome::objects_failed;
    if (must_trim()) guard_->trim_stored_versions(false, held_version());
    return Outcome::done;
  }

  void begin_writing() {
    if (has_begun_writing_) return;
    host_.back_up(guard_->crd());
    has_begun_writing_ = true;
  }

  [[noreturn]] void ask_to_serve(const Crd& crd, const Version& version, std::string_view reason) const {
    const KubectlCommands commands(crd, request_.cluster_flags);
    cannot_migrate(
        "objects may be stored as {0}, which is not served. {1}.\nServe {0} again:\n  {2}\nThen run this again, and afterwards switch {0} off:\n  {3}",
        quote(version.name), reason, commands.set_served(version, true), commands.set_served(version, false));
  }

  void pass_over(const Crd& crd, bool is_dry_run) {
    report_.pass = {};
    const auto unserved = std::ranges::find(to_compare_, false, &Version::served);
    const KubectlCommands commands(crd, request_.cluster_flags);
    if (!helm_) helm_.emplace(client_.unpaced(), crd, request_);
    ObjectMigration objects(client_, *guard_, crd, commands, to_compare_, request_, *helm_);
    client_.for_each_object({crd, report_.storage_version}, [&](const Value& object, std::size_t total) {
      // A CRD with no objects has nothing to compare.
      if (unserved != to_compare_.end())
        ask_to_serve(crd, **unserved, "Nothing can show what a write would take from them");
      const std::string name = printable(name_of_object(object).str());
      const ObjectOutcome outcome = objects.migrate(object, is_dry_run);
      record(name, outcome);
      if (outcome.mishap) {
        throw StoppedByMishap(fmt::format("Stopped at {}. {}\n{}", name, outcome.mishap->account,
                                          commands.save_repairs(outcome.mishap->repairs, host_)));
      }
      host_.show_progress(is_dry_run ? "Checked" : "Migrated", report_.pass.seen, total);
    });
    report_.pass.helm_releases = helm_->releases();
    report_.pass.release_search_failure = helm_->search_failure();
    std::erase(report_.former_versions, held_version());
  }

  /// The retired version, while a Helm release may need it. The gate cannot read releases, and a hook leaves
  /// no object. So the version stands in `status.storedVersions`, by which the API server refuses its
  /// removal.
  std::string_view held_version() const {
    return helm_ && helm_->may_be_any() ? request_.retired : std::string_view();
  }

  void record(const std::string& name, const ObjectOutcome& outcome) {
    MigrationPass& pass = report_.pass;
    ++pass.seen;
    for (const std::string& manager : outcome.appliers) ++pass.appliers[manager];
    for (const std::string& manager : outcome.updaters) ++pass.updaters[manager];
    if (outcome.mishap) return;
    if (outcome.obstacle.is_any()) {
      pass.obstacles.add(fmt::format("{}: {}", name, outcome.obstacle.str()));
      pass.renewed_metadata.insert(outcome.renewed_metadata.begin(), outcome.renewed_metadata.end());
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

  const MigrationRequest& request_;
  MigrationHost& host_;
  PacedClient client_;
  CrdWriter writer_;
  /// Replaced once the storage version has moved.
  std::optional<CrdGuard> guard_;
  std::optional<HelmUsers> helm_;
  std::vector<const Version*> to_compare_;
  MigrationReport report_{};
  bool has_begun_writing_ = false;
  bool is_rewriting_ = false;
};

}  // namespace

MigrationReport migrate(ApiClient& client, std::string_view crd, const MigrationRequest& request,
                        MigrationHost& host) {
  return Migration(client, crd, request, host).run();
}

}  // namespace crdgate
