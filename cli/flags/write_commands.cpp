// The flags of the commands that write objects.

#include <memory>

#include "cli/commands/migrate.hpp"
#include "cli/commands/restore.hpp"
#include "cli/flags/binders.hpp"
#include "cli/flags/common_flags.hpp"

namespace crdgate {
namespace {

void add_write_flags(CLI::App& command, WriteOptions& options) {
  command.add_flag("--dry-run", options.is_dry_run, "Only look, and say what would be done");
  add_repeated(command, "--allow-change", options.allowed_changes, "PATH",
               "A value that a webhook may renew on each write");
  command.add_option("--rate", options.calls_a_second, "The most calls a second (default: 100)")
      ->type_name("N")
      ->check(CLI::Range(1, 10'000).description(""));
}

}  // namespace

Action bind_migrate(CLI::App& command) {
  auto options = std::make_shared<MigrateOptions>();
  command.add_option("CRD", options->crds, "The names of the CRDs")->required()->type_name("");
  CLI::Option* to =
      command.add_option("--to", options->to, "First make this the storage version")->type_name("VERSION");
  command
      .add_flag("--add-version", options->adds_version,
                "Add that version if it is missing, as a copy of the stored one")
      ->needs(to);
  command.add_flag("--keep-fields", options->keeps_fields,
                   "Give the storage version the fields that objects would lose");
  CLI::Option* retire =
      command.add_option("--retire", options->retired, "Also move field ownership off this version")
          ->type_name("VERSION");
  add_repeated(command, "--release-moved", options->moved_releases, "NAMESPACE/NAME",
               "A Helm release that no longer names it")
      ->needs(retire);
  command
      .add_flag("--skip-release-search", options->skips_release_search,
                "Read only the Helm releases that the objects name")
      ->needs(retire);
  command.add_option("--backup", options->backup_folder, "Save the CRDs and their objects before writing")
      ->type_name("DIR");
  add_write_flags(command, *options);
  add_cluster_flags(command, options->kubeconfig, options->context);
  command.footer(
      "Exit status: 0 done, 1 objects, a Helm release or a change of the CRD are in the way, 2 could not migrate.");
  return [options] { return run_migrate(*options); };
}

Action bind_restore(CLI::App& command) {
  auto options = std::make_shared<RestoreOptions>();
  command.add_option("DIR", options->folder, "A folder that --backup wrote")->required()->type_name("");
  command.add_flag("--again", options->is_repeated,
                   "Also put back what was deleted since an earlier restore");
  command.add_flag("--erase-hidden", options->erases_hidden_values,
                   "Write even if that erases values which the CRD hides");
  add_write_flags(command, *options);
  add_cluster_flags(command, options->kubeconfig, options->context);
  command.footer("Exit status: 0 done, 1 something could not be put back, 2 could not restore.");
  return [options] { return run_restore(*options); };
}

}  // namespace crdgate
