#include "cli/commands/migrate.hpp"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "cli/commands/backup.hpp"
#include "cli/commands/cluster_flags.hpp"
#include "cli/commands/write_console.hpp"
#include "cluster/migrate/owner_references.hpp"
#include "cluster/store/cluster_store.hpp"
#include "validation/document/text.hpp"
#include "validation/model/names.hpp"

namespace crdgate {
namespace {

using MigrationOutcome = MigrationReport::Outcome;

constexpr std::size_t most_former_versions_named = 10;
constexpr std::size_t most_unread_kinds_named = 5;

std::string success_text(const MigrationReport& report) {
  const MigrationPass& pass = report.pass;
  const bool is_done = report.outcome == MigrationOutcome::done;
  const std::string& storage = report.storage_version;
  if (!report.has_tried_objects && !is_done)
    return "The writes of the objects can be tried only after that.\n";
  if (pass.rewritten == 0 && report.former_versions.empty()) {
    return fmt::format("Nothing to migrate in {}.\n", count_of(pass.seen, "object"));
  }
  std::string text = fmt::format("{} {} of {} at {}.\n", is_done ? "Rewrote" : "Would rewrite",
                                 pass.rewritten, count_of(pass.seen, "object"), storage);
  if (pass.rewritten_by_others > 0) {
    text +=
        fmt::format("Other clients rewrote {} meanwhile.\n", count_of(pass.rewritten_by_others, "object"));
  }
  if (pass.with_moved_entries > 0) {
    text += fmt::format("{} the field ownership of {} to {}.\n", is_done ? "Moved" : "Would move",
                        count_of(pass.with_moved_entries, "object"), storage);
  }
  if (!report.former_versions.empty()) {
    text += fmt::format("{} {} out of status.storedVersions.\n", is_done ? "Took" : "Would take",
                        list_some(report.former_versions, most_former_versions_named));
  }
  return text;
}

std::string outcome_text(const MigrationReport& report) {
  const ObjectNotes& obstacles = report.pass.obstacles;
  switch (report.outcome) {
    case MigrationOutcome::move_refused:
      return fmt::format(
          "The storage version cannot move to {}:\n{}Nothing was written. Correct that, and run this again.\n",
          report.storage_version, report.account);
    case MigrationOutcome::blocked:
      return notes_text("These objects cannot be migrated:", obstacles) +
             (report.updates_crd ? "No object" : "Nothing") +
             " was written. Correct them, or the webhook that changes them, and run this again.\n";
    case MigrationOutcome::objects_failed:
      return notes_text("These objects were not migrated:", obstacles) +
             "The others were, but status.storedVersions is unchanged. Run this again.\n";
    case MigrationOutcome::crd_changed:
      return "The CRD changed meanwhile, so status.storedVersions is unchanged. Run this again.\n";
    case MigrationOutcome::mishap:
      return report.account +
             "No further object was written. Before you run this again, look for a webhook that treats a dry run differently.\n";
    case MigrationOutcome::call_failed:
      return fmt::format("Rewrote {}, and then a call failed. Run this again.\n",
                         count_of(report.pass.rewritten, "object"));
    case MigrationOutcome::dry_run:
    case MigrationOutcome::done: break;
  }
  return success_text(report);
}

/// What the writes take that is no data.
std::string side_effects_text(const MigrationReport& report) {
  const std::string& storage = report.storage_version;
  return notes_text(fmt::format("These fields have no counterpart in {}, and lose their owner:", storage),
                    report.pass.disowned) +
         notes_text(
             fmt::format("These empty objects and deprecated status fields are not kept in {}:", storage),
             report.pass.lesser_losses);
}

std::string dependents_text(const Dependents& dependents, const MigrateOptions& options) {
  std::string text = notes_text(
      fmt::format(
          "The owner references of these objects name {}. Once it is gone, they are no longer deleted with their owner.\n"
          "Upgrade the controller that made them, or change the apiVersion in those references:",
          options.retired),
      dependents.objects);
  if (!dependents.unread.empty()) {
    text += fmt::format("These could not be listed, so their owner references were not checked: {}.\n",
                        list_some(dependents.unread, most_unread_kinds_named));
  }
  return text;
}

class MigrateCommand final : public MigrationHost {
 public:
  explicit MigrateCommand(const MigrateOptions& options)
      : options_(options), client_(load_kubeconfig(options.kubeconfig, options.context)) {
    if (!options.backup_folder.empty() && !options.is_dry_run) backup_.emplace(options.backup_folder);
  }

  /// A CRD that cannot be migrated does not keep the others from it.
  ExitStatus run() {
    ExitStatus worst = ExitStatus::success;
    for (const std::string& crd : options_.crds) {
      if (options_.crds.size() > 1) console_.print(fmt::format("{}:\n", crd));
      try {
        worst = std::max(worst, migrate_one(crd));
      } catch (const std::runtime_error& error) {
        console_.print("");
        std::fprintf(stderr, "crdgate: error: %s\n", error.what());
        worst = ExitStatus::could_not_check;
      }
    }
    if (!retired_owners_.empty())
      console_.print(dependents_text(find_dependents(client_, retired_owners_), options_));
    if (has_backed_up_)
      console_.print(fmt::format("Before writing, crdgate {}\n", backup_->summary(options_.cluster_flags)));
    if (options_.is_dry_run) console_.print("This was a dry run: nothing was written.\n");
    return worst;
  }

  void show_progress(std::string_view stage, std::size_t done, std::size_t total) override {
    console_.show_progress(stage, done, total);
  }

  std::string save_patch(const Value& patch) override { return console_.save_patch(patch); }

  void back_up(const Crd& crd) override {
    if (!backup_) return;
    CrdNameCache names(client_);
    // Each page has a timeout of its own.
    ClusterStore objects(client_, names, deadline_in(std::chrono::days(1)));
    backup_->add_all(crd, objects);
    has_backed_up_ = true;
  }

  void before_writing(const MigrationReport& look) override { console_.print(new_managers_text(look)); }

 private:
  ExitStatus migrate_one(const std::string& crd) {
    printed_appliers_.clear();
    printed_updaters_.clear();
    const MigrationReport report = migrate(client_, crd, options_, *this);
    const bool succeeded =
        report.outcome == MigrationOutcome::done || report.outcome == MigrationOutcome::dry_run;
    std::string text;
    if (report.outcome != MigrationOutcome::blocked)
      text = new_managers_text(report) + side_effects_text(report);
    if (report.moves_storage) {
      text += fmt::format("{} {} the storage version.\n", options_.is_dry_run ? "Would make" : "Made",
                          report.storage_version);
    }
    if (report.updates_crd)
      text += notes_text("To keep the objects' values:", ObjectNotes::of(report.kept_fields));
    text += outcome_text(report);
    if (report.could_keep_fields) {
      text += fmt::format(
          "Or give {} the fields that it lacks, and take them out of the objects later:\n  {} --keep-fields{}{}\n",
          report.storage_version, command_for(crd), options_.is_dry_run ? " --dry-run" : "",
          options_.cluster_flags);
    }
    // The backup keeps the values that are renewed.
    text += renewed_metadata_text(
        report.pass.renewed_metadata, options_,
        command_for(crd) + flag_text("--backup", unused_backup_folder(options_.crds.size() > 1 ? crd : "")));
    console_.print(text + helm_releases_text(crd, report));

    if (report.outcome == MigrationOutcome::call_failed) throw std::runtime_error(report.account);
    if (succeeded && !options_.retired.empty() && report.pass.seen > 0)
      retired_owners_.emplace(fmt::format("{}/{}", report.group, options_.retired), report.kind);
    const bool is_retired = report.pass.helm_releases.empty() && report.pass.release_search_failure.empty();
    return succeeded && is_retired ? ExitStatus::success : ExitStatus::findings;
  }

  /// With the flags that say what to do, but not those that say where, or what may change.
  std::string command_for(const std::string& crd) const {
    std::string command =
        fmt::format("crdgate migrate {}{}{}{}", crd, flag_text("--retire", options_.retired),
                    flag_text("--to", options_.to), options_.adds_version ? " --add-version" : "");
    if (options_.keeps_fields) command += " --keep-fields";
    if (options_.skips_release_search) command += " --skip-release-search";
    for (const std::string& release : options_.moved_releases)
      command += flag_text("--release-moved", release);
    return command;
  }

  std::string helm_releases_text(const std::string& crd, const MigrationReport& report) const {
    ObjectNotes users;
    ObjectNotes unknown;
    std::string command = command_for(crd);
    for (const std::string& path : options_.allowed_changes) command += flag_text("--allow-change", path);
    for (const auto& [release, cause] : report.pass.helm_releases) {
      if (cause.empty()) {
        users.add(printable(release));
      } else {
        unknown.add(fmt::format("{}: {}", printable(release), cause));
        command += flag_text("--release-moved", release);
      }
    }
    const std::string& retired = options_.retired;
    std::string text = notes_text(
        fmt::format(
            "{0} is not retired yet. These Helm releases name it, and could not be upgraded or uninstalled without it.\n"
            "Upgrade each to a chart that uses {1}, and run this again:",
            retired, report.storage_version),
        users);
    if (users.count > 0)
      text += fmt::format("If such a chart also holds the CRD, that upgrade must still serve {}.\n", retired);
    if (users.count > 0 && !report.serve_retired_command.empty())
      text += fmt::format("For that, serve {} again first:\n  {}\n", retired, report.serve_retired_command);
    text +=
        notes_text(fmt::format("{} is not retired yet. These Helm releases may name it:", retired), unknown);
    const std::string& search_failure = report.pass.release_search_failure;
    if (!search_failure.empty()) {
      text += fmt::format(
          "{} is not retired yet. A Helm release may name it, and the releases cannot be listed: {}\n"
          "Use an account that may list and get Secrets and ConfigMaps in all namespaces.\n",
          retired, printable(search_failure));
      command += " --skip-release-search";
    }
    if (unknown.count == 0 && search_failure.empty()) return text;
    return text +
           fmt::format(
               "If you know that no such release names it, as `helm get manifest` shows, run:\n  {}{}{}\n",
               command, options_.is_dry_run ? " --dry-run" : "", options_.cluster_flags);
  }

  /// The managers that have not been printed yet.
  std::string new_managers_text(const MigrationReport& report) {
    const auto notes_of = [](const std::map<std::string, std::size_t>& managers,
                             std::set<std::string>& printed) {
      ObjectNotes notes;
      for (const auto& [name, count] : managers) {
        if (printed.insert(name).second)
          notes.add(fmt::format("{}: {}", quote(name), count_of(count, "object")));
      }
      return notes;
    };
    return notes_text(
               fmt::format("These managers must change their manifests to {}:", report.storage_version),
               notes_of(report.pass.appliers, printed_appliers_)) +
           notes_text("These managers wrote through the old version; upgrade any that still runs:",
                      notes_of(report.pass.updaters, printed_updaters_));
  }

  const MigrateOptions& options_;
  ApiClient client_;
  WriteConsole console_;
  std::optional<Backup> backup_;
  bool has_backed_up_ = false;
  std::set<OwnerType> retired_owners_;
  std::set<std::string> printed_appliers_;
  std::set<std::string> printed_updaters_;
};

}  // namespace

ExitStatus run_migrate(MigrateOptions options) {
  std::set<std::string> named;
  for (const std::string& crd : options.crds) {
    if (!is_dns_subdomain(crd) || crd.find('.') == std::string::npos)
      throw std::runtime_error(
          fmt::format("{} is not the name of a CRD, such as backups.example.com", quote(crd)));
    if (!named.insert(crd).second) throw std::runtime_error(fmt::format("{} is named twice", crd));
  }
  if (!options.to.empty() && options.to == options.retired)
    throw std::runtime_error("--to and --retire name the same version");
  options.cluster_flags = cluster_flags_text(options.kubeconfig, options.context);
  return MigrateCommand(options).run();
}

}  // namespace crdgate
