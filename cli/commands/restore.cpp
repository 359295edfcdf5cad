#include "cli/commands/restore.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/commands/backup.hpp"
#include "cli/commands/cluster_flags.hpp"
#include "cli/commands/write_console.hpp"

namespace crdgate {
namespace {

std::string restored_crd_text(const RestoredCrd& crd, bool is_dry_run, bool is_interrupted) {
  const auto verb = [&](const char* done, const char* planned) { return is_dry_run ? planned : done; };
  const ObjectNotes changes = ObjectNotes::of(crd.crd_changes);
  std::string text = fmt::format("{}, {}:\n", crd.name, count_of(crd.saved_objects, "saved object"));
  if (!crd.refusal.empty()) {
    return text + notes_text("To hold the saved values, the CRD would have to change:", changes) +
           fmt::format("It cannot be restored, and none of its objects was written:\n{}", crd.refusal);
  }
  if (crd.is_created) text += fmt::format("{} the CRD.\n", verb("Created", "Would create"));
  text += notes_text(fmt::format("{} the CRD:", verb("Changed", "Would change")), changes);
  text += notes_text(fmt::format("{} values in {}:", verb("Put back", "Would put back"),
                                 count_of(crd.restored.count, "object")),
                     crd.restored);
  text += notes_text(
      fmt::format("{} {}:", verb("Created", "Would create"), count_of(crd.created.count, "deleted object")),
      crd.created);
  text += notes_text("These owners are gone, so the references to them are left out:", crd.orphaned);
  text += notes_text("These have changed since the backup, and stay as they are:", crd.newer);
  text += notes_text(
      "These items lost a value, but their list has no keys and has been edited. Copy the value from the backup:",
      crd.unplaced);
  text += notes_text("These objects cannot be restored:", crd.obstacles);
  const bool has_written = crd.is_created || changes.count + crd.restored.count + crd.created.count > 0;
  return crd.is_whole() && !has_written && !is_interrupted ? text + "Nothing to restore.\n" : text;
}

/// With the flags that say what to do, but not those that say where, or what may change.
std::string command_of(const RestoreOptions& options) {
  return restore_command(options.folder) + (options.is_repeated ? " --again" : "") +
         (options.erases_hidden_values ? " --erase-hidden" : "");
}

std::string further_commands_text(const RestoreReport& report, const RestoreOptions& options) {
  const auto with_flag = [&](std::string_view flag) {
    std::string command = fmt::format("{} {}", command_of(options), flag);
    for (const std::string& path : options.allowed_changes) command += flag_text("--allow-change", path);
    return fmt::format("  {}{}{}\n", command, options.is_dry_run ? " --dry-run" : "", options.cluster_flags);
  };
  std::string text = renewed_metadata_text(report.renewed_metadata, options, command_of(options));
  if (std::ranges::any_of(report.crds, &RestoredCrd::hides_newer_values)) {
    text +=
        "To keep the hidden values, first install the CRD that has their fields. If there are none, or to let them go, run:\n" +
        with_flag("--erase-hidden");
  }
  if (std::ranges::any_of(report.crds, &RestoredCrd::was_restored)) {
    text +=
        "This backup was restored before, so objects and values that were deleted since stay deleted. To put those back too, run:\n" +
        with_flag("--again");
  }
  return text;
}

}  // namespace

ExitStatus run_restore(RestoreOptions options) {
  options.cluster_flags = cluster_flags_text(options.kubeconfig, options.context);
  ApiClient client(load_kubeconfig(options.kubeconfig, options.context));
  WriteConsole console;
  const RestoreReport report = restore(client, options.folder, options, console);

  std::string text;
  bool is_whole = report.interruption.empty();
  for (const RestoredCrd& crd : report.crds) {
    text += restored_crd_text(crd, options.is_dry_run, !report.interruption.empty());
    is_whole = is_whole && crd.is_whole();
  }
  text += report.interruption;
  if (!is_whole && report.interruption.empty()) text += "Correct what is in the way, and run this again.\n";
  text += further_commands_text(report, options);
  console.print(options.is_dry_run ? text + "This was a dry run: nothing was written.\n" : text);
  if (report.has_call_failed) return ExitStatus::could_not_check;
  return is_whole ? ExitStatus::success : ExitStatus::findings;
}

}  // namespace crdgate
