// The only file that knows CLI11, which is slow to compile. Each command has its options and its work in a
// file of its own; here its flags are bound to those options.

#include <cstdio>
#include <functional>
#include <map>
#include <memory>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/check.hpp"
#include "cli/diff.hpp"
#include "cli/rules.hpp"

namespace crdgate {
namespace {

using Action = std::function<ExitStatus()>;
/// Binds a command's flags, and returns what runs it once they are parsed.
using Binder = Action (*)(CLI::App& command);

/// A flag that takes one of some words.
template <typename Choice>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Choice& target,
                        const std::vector<std::pair<std::string, Choice>>& choices, const std::string& help) {
  std::vector<std::string> words;
  std::string usual;
  for (const auto& [word, choice] : choices) {
    words.push_back(word);
    if (choice == target) usual = word;
  }
  const auto choose = [&target, choices](const std::string& given) {
    for (const auto& [word, choice] : choices) {
      if (word == given) target = choice;
    }
  };
  return command.add_option_function<std::string>(flag, choose, fmt::format("{} (default: {})", help, usual))
      ->check(CLI::IsMember(words).description(""))
      ->type_name(CLI::detail::join(words, "|"));
}

void add_policy_flag(CLI::App& command, std::string& file) {
  command.add_option("--policy", file, "Severities, scopes and exemptions, in YAML")->type_name("FILE");
}

void add_report_flags(CLI::App& command, ReportOptions& options) {
  using enum ReportFormat;
  add_choice(command, "-o,--output", options.format,
             {{"text", text}, {"json", json}, {"sarif", sarif}, {"junit", junit}, {"github", github}},
             "The report's format");
  add_choice(command, "--fail-on", options.fail_on,
             {{"error", Severity::error}, {"warning", Severity::warning}, {"info", Severity::info}},
             "The least severity that makes the status 1");
  command.add_flag("--show-info", options.show_info, "Show advice too");
  command.add_flag_callback(
      "--no-fold", [&options] { options.fold = false; },
      "Show long runs of one rule, and all harmed objects");
}

void add_judging_flags(CLI::App& command, JudgingOptions& options) {
  const std::string range = fmt::format("{} to {}", oldest_release.str(), newest_release.str());
  const auto set_release = [&options, range](const std::string& given) {
    options.kube_version = Release::parse(given);
    if (!options.kube_version || *options.kube_version < oldest_release ||
        *options.kube_version > newest_release) {
      throw CLI::ValidationError("--kube-version", fmt::format("{} is not a release from {}", given, range));
    }
  };
  command
      .add_option_function<std::string>(
          "--kube-version", set_release,
          fmt::format("The release to suit, {} (default: the policy's, or the newest)", range))
      ->type_name("1.N");
  add_policy_flag(command, options.policy_file);
  add_report_flags(command, options.report);
  command.add_flag("--allow-empty", options.allow_empty, "Do not fail when an input holds no CRD");
}

Action bind_check(CLI::App& command) {
  auto options = std::make_shared<CheckOptions>();
  command.add_option("PATH", options->paths, "Files, folders, or - for standard input")
      ->required()
      ->type_name("");
  add_judging_flags(command, *options);
  return [options] { return run_check(*options); };
}

Action bind_diff(CLI::App& command) {
  auto options = std::make_shared<DiffOptions>();
  command.add_option("OLD", options->old_path, "The CRDs as they are: a file, a folder or -")
      ->required()
      ->type_name("");
  command.add_option("NEW", options->new_path, "The CRDs as they will be")->required()->type_name("");
  command
      .add_option("--objects", options->object_paths,
                  "All the custom resources that are stored; may be repeated")
      ->allow_extra_args(false)
      ->type_name("PATH");
  add_judging_flags(command, *options);
  return [options] { return run_diff(*options); };
}

Action bind_rules(CLI::App& command) {
  auto options = std::make_shared<RulesOptions>();
  auto* id = command.add_option("ID", options->id, "The rule to explain")->type_name("");
  command.add_flag("--markdown", options->markdown, "Print the manual's page of all rules")->excludes(id);
  return [options] { return run_rules(*options); };
}

struct Command {
  const char* name;
  const char* summary;
  Binder bind;
};

constexpr Command commands[] = {
    {"check", "Find what an API server would refuse in CRDs, and what would not work", bind_check},
    {"diff", "Find what an update of CRDs would harm", bind_diff},
    {"rules", "List the rules, or explain one", bind_rules},
};

ExitStatus run(int count, char** arguments) {
  CLI::App app("Keeps broken and harmful CustomResourceDefinitions out of a Kubernetes cluster.", "crdgate");
  app.set_version_flag("--version", "crdgate " CRDGATE_VERSION, "Print the version and exit");
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  app.footer("Exit status: 0 no error, 1 errors found, 2 could not check.");
  app.failure_message([](const CLI::App* top, const CLI::Error& error) {
    const auto chosen = top->get_subcommands();
    return fmt::format("crdgate: error: {}\nRun `crdgate {}--help` for usage.\n", error.what(),
                       chosen.empty() ? "" : chosen.front()->get_name() + " ");
  });

  std::map<std::string, Action> actions;
  for (const auto& [name, summary, bind] : commands) actions[name] = bind(*app.add_subcommand(name, summary));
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
