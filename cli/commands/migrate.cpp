#include "cli/commands/migrate.hpp"

#include <filesystem>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "cli/commands/cluster_flags.hpp"
#include "cli/report/progress.hpp"
#include "cli/report/terminal.hpp"
#include "system/file.hpp"
#include "validation/document/text.hpp"
#include "validation/model/names.hpp"

namespace crdgate {
namespace {

using MigrationOutcome = MigrationReport::Outcome;

constexpr std::size_t most_former_versions_named = 10;

std::string notes_text(std::string_view heading, const ObjectNotes& notes) {
  if (notes.count == 0) return "";
  std::string text = fmt::format("{}\n", heading);
  for (const std::string& line : notes.lines) text += fmt::format("  {}\n", line);
  if (notes.count > notes.lines.size())
    text += fmt::format("  and {} more\n", notes.count - notes.lines.size());
  return text;
}

std::string success_text(const MigrationReport& report) {
  const MigrationPass& pass = report.pass;
  const bool is_done = report.outcome == MigrationOutcome::done;
  const std::string& storage = report.storage_version;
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
    case MigrationOutcome::blocked:
      return notes_text("These objects cannot be migrated:", obstacles) +
             "Nothing was written. Correct them, or the webhook that changes them, and run this again.\n";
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

class MigrationConsole final : public MigrationHost {
 public:
  void show_progress(std::string_view stage, std::size_t done, std::size_t total) override {
    if (!status_) status_.emplace();
    if (!status_->is_due()) return;
    status_->show(fmt::format("{} {} of {} objects", stage, with_commas(done), with_commas(total)));
  }

  void before_writing(const MigrationReport& look) override { print(new_managers_text(look)); }

  std::string save_patch(const Value& patch) override {
    const std::string content = to_pretty_json(patch);
    try {
      return write_private_file(std::filesystem::current_path(), "crdgate-repair", ".json", content);
    } catch (const std::runtime_error&) {
      // These values are nowhere else, and a Job's working folder is often read-only.
      return write_private_file(std::filesystem::temp_directory_path(), "crdgate-repair", ".json", content);
    }
  }

  void finish(const MigrationReport& report) {
    if (report.outcome == MigrationOutcome::blocked) return print(outcome_text(report));
    const bool is_dry_run = report.outcome == MigrationOutcome::dry_run;
    print(new_managers_text(report) + side_effects_text(report) + outcome_text(report) +
          (is_dry_run ? "This was a dry run: nothing was written.\n" : ""));
  }

 private:
  void print(std::string_view text) {
    status_.reset();
    write_stdout(text);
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

  std::optional<StatusLine> status_;
  std::set<std::string> printed_appliers_;
  std::set<std::string> printed_updaters_;
};

}  // namespace

ExitStatus run_migrate(MigrateOptions options) {
  if (!is_dns_subdomain(options.crd) || options.crd.find('.') == std::string::npos) {
    throw std::runtime_error(
        fmt::format("{} is not the name of a CRD, such as backups.example.com", quote(options.crd)));
  }
  options.cluster_flags = cluster_flags_text(options.kubeconfig, options.context);
  ApiClient client(load_kubeconfig(options.kubeconfig, options.context));
  MigrationConsole console;
  const MigrationReport report = migrate(client, options, console);
  console.finish(report);
  if (report.outcome == MigrationOutcome::call_failed) throw std::runtime_error(report.account);
  const bool succeeded =
      report.outcome == MigrationOutcome::done || report.outcome == MigrationOutcome::dry_run;
  return succeeded ? ExitStatus::success : ExitStatus::findings;
}

}  // namespace crdgate
