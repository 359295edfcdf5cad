#include <algorithm>
#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/flags/binders.hpp"

namespace crdgate {
namespace {

struct Command {
  const char* name;
  const char* summary;
  Action (*bind)(CLI::App& command);
};

constexpr Command commands[] = {
    {"check", "Find what an API server would refuse in CRDs, and what would not work", bind_check},
    {"diff", "Find what an update of CRDs would harm", bind_diff},
    {"test", "Run tests of creates, updates and status writes, with no cluster", bind_test},
    {"migrate", "Move the objects of a CRD to its storage version", bind_migrate},
    {"restore", "Put back what the objects of a backup have lost", bind_restore},
    {"audit", "Report on the CRDs that a cluster holds, changing nothing", bind_audit},
    {"rules", "List the rules, or explain one", bind_rules},
    {"serve", "Run the admission webhook", bind_serve},
    {"probe", "Wait until a cluster's API server reaches the webhook", bind_probe},
};

ExitStatus run(int count, char** arguments) {
  const bool is_plugin = count > 0 && std::string_view(arguments[0]).ends_with("kubectl-crdgate");
  CLI::App app("Keeps broken and harmful CustomResourceDefinitions out of a Kubernetes cluster.",
               is_plugin ? "kubectl crdgate" : "crdgate");
  app.set_version_flag("--version", "crdgate " CRDGATE_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  app.footer("Exit status: 0 no error, 1 errors found, 2 could not check.");
  app.failure_message([](const CLI::App* top, const CLI::Error& error) {
    const auto chosen = top->get_subcommands();
    return fmt::format("crdgate: error: {}\nRun `{} {}--help` for usage.\n", error.what(), top->get_name(),
                       chosen.empty() ? "" : chosen.front()->get_name() + " ");
  });

  std::map<std::string, Action> actions;
  const std::vector<std::string_view> words(arguments, arguments + count);
  for (const auto& [name, summary, bind] : commands) {
    CLI::App& command = *app.add_subcommand(name, summary);
    // Binding the flags of every command would be a tenth of a short run.
    if (std::ranges::count(words, std::string_view(name)) > 0) actions[name] = bind(command);
  }
  try {
    app.parse(count, arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::success : ExitStatus::could_not_check;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return ExitStatus::could_not_check;
  }
  return actions.at(app.get_subcommands().front()->get_name())();
}

}  // namespace
}  // namespace crdgate

int main(int count, char** arguments) {
  try {
    return static_cast<int>(crdgate::run(count, arguments));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "crdgate: error: %s\n", error.what());
    return static_cast<int>(crdgate::ExitStatus::could_not_check);
  }
}
