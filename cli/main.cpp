// The only file that knows CLI11, which is slow to compile. Each command has its options and its work in a
// file of its own; here its flags are bound to those options.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands/audit.hpp"
#include "cli/commands/check.hpp"
#include "cli/commands/diff.hpp"
#include "cli/commands/diff_cluster.hpp"
#include "cli/commands/migrate.hpp"
#include "cli/commands/probe.hpp"
#include "cli/commands/restore.hpp"
#include "cli/commands/rules.hpp"
#include "cli/commands/serve.hpp"
#include "cli/commands/test.hpp"
#include "system/duration.hpp"

namespace crdgate {
namespace {

using Action = std::function<ExitStatus()>;
/// Binds a command's flags, and returns what runs it once they are parsed.
using Binder = Action (*)(CLI::App& command);

/// A flag whose value is one of a fixed list of words.
template <typename Choice>
CLI::Option* add_choice(CLI::App& command, const std::string& flag, Choice& target,
                        const std::vector<std::pair<std::string, Choice>>& choices, const std::string& help) {
  std::vector<std::string> words;
  std::string default_word;
  for (const auto& [word, choice] : choices) {
    words.push_back(word);
    if (choice == target) default_word = word;
  }
  const auto choose = [&target, choices](const std::string& given) {
    for (const auto& [word, choice] : choices) {
      if (word == given) target = choice;
    }
  };
  return command
      .add_option_function<std::string>(flag, choose, fmt::format("{} (default: {})", help, default_word))
      ->check(CLI::IsMember(words).description(""))
      ->type_name(fmt::to_string(fmt::join(words, "|")));
}

template <typename Duration>
CLI::Option* add_duration(CLI::App& command, const std::string& flag, Duration& target,
                          const std::string& help) {
  const auto set = [&target, flag](const std::string& given) {
    const auto time = parse_duration(given);
    if (!time) throw CLI::ValidationError(flag, given + " is not a time such as 5s, 10m, 24h or 365d");
    target = std::chrono::ceil<Duration>(*time);
  };
  return command.add_option_function<std::string>(flag, set, help)->type_name("TIME");
}

CLI::Option* add_repeated(CLI::App& command, const std::string& flag, std::vector<std::string>& target,
                          const std::string& type, const std::string& help) {
  return command.add_option(flag, target, help + "; may be repeated")
      ->allow_extra_args(false)
      ->type_name(type);
}

void add_policy_flag(CLI::App& command, std::string& file) {
  command.add_option("--policy", file, "Severities, scopes and exemptions, in YAML")->type_name("FILE");
}

void add_cluster_flags(CLI::App& command, std::string& kubeconfig, std::string& context) {
  command.add_option("--kubeconfig", kubeconfig, "The cluster (default: as for kubectl)")->type_name("FILE");
  command.add_option("--context", context, "A context of the kubeconfig")->type_name("NAME");
}

void add_report_flags(CLI::App& command, ReportOptions& options) {
  using enum ReportFormat;
  add_choice(command, "-o,--output", options.format,
             {{"text", text},
              {"json", json},
              {"sarif", sarif},
              {"junit", junit},
              {"github", github},
              {"markdown", markdown}},
             "The report's format");
  add_choice(command, "--fail-on", options.fail_on,
             {{"error", Severity::error}, {"warning", Severity::warning}, {"info", Severity::info}},
             "The lowest severity that gives exit status 1");
  command.add_flag("--show-info", options.show_info, "Show advice too");
  command.add_flag_callback(
      "--no-fold", [&options] { options.fold = false; },
      "Show every finding of a rule, and every harmed object");
}

std::string known_releases() {
  return fmt::format("{} to {}", oldest_release.str(), newest_release.str());
}

Release release_named(const std::string& given) {
  const auto release = Release::parse(given);
  if (!release || *release < oldest_release) {
    throw CLI::ValidationError("--kube-version",
                               fmt::format("{} is not a release from {} on", given, oldest_release.str()));
  }
  return *release;
}

void add_release_flag(CLI::App& command, std::optional<Release>& release, const std::string& description) {
  const auto set_release = [&release](const std::string& given) { release = release_named(given); };
  command.add_option_function<std::string>("--kube-version", set_release, description)->type_name("1.N");
}

void add_input_flags(CLI::App& command, AnalysisFlags& options) {
  add_repeated(command, "--exclude", options.excludes, "GLOB", "Files and folders not to read");
  CLI::Option* render = command.add_flag("--render", options.render.enabled,
                                         "Pass a kustomization or a chart through kustomize or helm");
  add_repeated(command, "--values", options.render.values_files, "FILE", "Values for helm")->needs(render);
  add_repeated(command, "--set", options.render.settings, "KEY=VALUE", "A value for helm")->needs(render);
}

void add_analysis_flags(CLI::App& command, AnalysisFlags& options) {
  add_release_flag(
      command, options.kube_version,
      fmt::format("The Kubernetes release to check for, {} (default: the policy's, or the newest)",
                  known_releases()));
  add_policy_flag(command, options.policy_file);
  add_report_flags(command, options.report);
  command.add_flag("--allow-empty", options.allow_empty, "Do not fail when an input holds no CRD");
  add_input_flags(command, options);
}

Action bind_check(CLI::App& command) {
  auto options = std::make_shared<CheckOptions>();
  command.add_option("PATH", options->paths, "Files, folders, or - for standard input")
      ->required()
      ->type_name("");
  CLI::Option* crds = add_repeated(command, "--crds", options->crd_paths, "PATH",
                                   "CRDs to hold the resources to, which are not checked themselves");
  CLI::Option* cluster =
      command.add_flag("--cluster", options->reads_cluster,
                       "Hold the resources to a cluster's CRDs, as updates of those that it has");
  cluster->excludes(crds);
  add_cluster_flags(command, options->kubeconfig, options->context);
  command
      .add_option("-n,--namespace", options->namespace_name,
                  "For resources that name none (default: the context's)")
      ->type_name("NAME");
  for (const char* flag : {"--kubeconfig", "--context", "--namespace"})
    command.get_option(flag)->needs(cluster);
  add_analysis_flags(command, *options);
  command
      .add_flag("--emit-policy", options->emit_policy, "Print a policy under which only new findings count")
      ->excludes("--output");
  return [options] { return run_check(*options); };
}

Action bind_test(CLI::App& command) {
  auto options = std::make_shared<TestOptions>();
  command.add_option("PATH", options->paths, "Suites, folders, or - for standard input")
      ->required()
      ->type_name("");
  add_repeated(command, "--crds", options->crd_paths, "PATH", "Where the CRDs are, if not near the suites");
  const auto set_releases = [options](const std::vector<std::string>& given) {
    std::ranges::transform(given, std::back_inserter(options->releases), release_named);
  };
  command
      .add_option_function<std::vector<std::string>>(
          "--kube-version", set_releases,
          fmt::format(
              "A Kubernetes release to run on, {}; may be repeated (default: the policy's, or the newest)",
              known_releases()))
      ->allow_extra_args(false)
      ->type_name("1.N");
  command.add_flag("--coverage", options->coverage,
                   "List the CEL rules that no test has seen refuse, or pass");
  using enum ReportFormat;
  add_choice(command, "-o,--output", options->report.format,
             {{"text", text}, {"json", json}, {"junit", junit}, {"github", github}}, "The report's format");
  command.add_option("--policy", options->policy_file, "A policy, for its kubeVersion and exclude")
      ->type_name("FILE");
  command.add_flag("--allow-empty", options->allow_empty, "Do not fail when there is no suite");
  add_input_flags(command, *options);
  command.get_option("--render")->needs("--crds");
  command.footer("Exit status: 0 all passed, 1 a test failed, 2 something could not be run.");
  return [options] { return run_test(*options); };
}

Action bind_diff(CLI::App& command) {
  auto options = std::make_shared<DiffOptions>();
  auto in_cluster = std::make_shared<ClusterDiffOptions>();
  command.add_option("PATH", options->paths, "OLD and NEW; with --cluster only NEW; with --base any number")
      ->type_name("");
  CLI::Option* base = command.add_option("--base", options->base, "Compare the paths with this git revision")
                          ->type_name("REF");
  command.add_option("--head", options->head, "The revision to take in place of the work tree")
      ->type_name("REF")
      ->needs(base);
  CLI::Option* objects = add_repeated(command, "--objects", options->object_paths, "PATH",
                                      "All the custom resources that are stored");
  command
      .add_option("--released", options->released,
                  "The last release: a change that breaks nothing of it is no error")
      ->type_name("REF")
      ->check([](const std::string& given) { return given.empty() ? "it must name a git revision" : ""; })
      ->needs(base)
      ->excludes(objects);
  CLI::Option* cluster =
      command.add_flag("--cluster")->description("In place of OLD, read the CRDs and objects of a cluster");
  cluster->excludes(objects)->excludes(base);
  add_cluster_flags(command, in_cluster->kubeconfig, in_cluster->context);
  command.add_option("--release", in_cluster->release, "Check it as an upgrade of this Helm release")
      ->type_name("NAMESPACE/NAME");
  command.add_option("--backup", in_cluster->backup_folder, "Save the installed CRDs and the harmed objects")
      ->type_name("DIR");
  add_duration(command, "--timeout", in_cluster->timeout,
               "The time limit for each CRD and its objects (default: 5m)");
  command.add_flag("--emit-crds", in_cluster->emits_crds,
                   "Print what Helm leaves unapplied in crds/, if it is safe to apply");
  for (const char* flag :
       {"--kubeconfig", "--context", "--release", "--backup", "--timeout", "--emit-crds"}) {
    command.get_option(flag)->needs(cluster);
  }
  add_analysis_flags(command, *options);
  command.get_option("--emit-crds")->excludes("--output");
  command
      .add_flag("--emit-policy", options->emit_policy, "Print a policy that accepts exactly these changes")
      ->excludes("--output")
      ->excludes("--emit-crds");
  command.add_option("--version", options->render.chart_version, "The chart's version, for helm")
      ->type_name("VERSION")
      ->needs("--render")
      ->needs("--release");
  command.add_option("--repo", options->render.repository, "The chart's repository, for helm")
      ->type_name("URL")
      ->needs("--render")
      ->needs("--release");
  return [options, in_cluster, base, cluster] {
    const std::size_t paths = options->paths.size();
    if (cluster->count() > 0 && paths == 1)
      return run_cluster_diff(options->paths.front(), *options, *in_cluster);
    if (cluster->count() == 0 && (base->count() > 0 ? paths > 0 && !options->base.empty() : paths == 2))
      return run_diff(*options);
    throw std::runtime_error("diff takes OLD and NEW, or --cluster and NEW, or --base REF and any paths");
  };
}

void add_write_flags(CLI::App& command, WriteOptions& options) {
  command.add_flag("--dry-run", options.is_dry_run, "Only look, and say what would be done");
  add_repeated(command, "--allow-change", options.allowed_changes, "PATH",
               "A value that a webhook may renew on each write");
  command.add_option("--rate", options.calls_a_second, "The most calls a second (default: 100)")
      ->type_name("N")
      ->check(CLI::Range(1, 10'000).description(""));
}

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

Action bind_audit(CLI::App& command) {
  auto options = std::make_shared<AuditOptions>();
  command.add_option("NAME", options->names, "Only these CRDs; * matches anything")->type_name("");
  add_repeated(command, "--group", options->groups, "GROUP",
               "Only this API group, in which * matches anything");
  add_cluster_flags(command, options->kubeconfig, options->context);
  auto* scan = command.add_flag("--scan-objects", options->scan_objects,
                                "Also look for stored objects that are invalid, or use an old version");
  add_release_flag(command, options->kube_version, "Say what would break once the cluster runs this release");
  add_policy_flag(command, options->policy_file);
  add_report_flags(command, options->report);
  command
      .add_flag("--emit-policy", options->emit_policy,
                "Print a policy with which these CRDs can be installed again")
      ->excludes(scan)
      ->excludes("--output");
  return [options] { return run_audit(*options); };
}

Action bind_rules(CLI::App& command) {
  auto options = std::make_shared<RulesOptions>();
  auto* id = command.add_option("ID", options->id, "The rule to explain")->type_name("");
  command.add_flag("--markdown", options->markdown, "Print the manual's page of all rules")->excludes(id);
  return [options] { return run_rules(*options); };
}

void add_identity_flags(CLI::App& command, IdentityOptions& options) {
  command.option_defaults()->group("Certificates and caller tokens");
  command
      .add_option("--tls-cert-file", options.certificate_file,
                  "The certificate; without one, crdgate makes its own")
      ->type_name("FILE");
  command.add_option("--tls-private-key-file", options.key_file, "The certificate's private key")
      ->type_name("FILE");
  command
      .add_option("--tls-host", options.hosts,
                  "A name or address for crdgate's own certificate; may be repeated")
      ->type_name("HOST");
  command
      .add_option("--tls-ca-output-file", options.authority_output_file,
                  "Where to write a throwaway CA's certificate")
      ->type_name("FILE");
  command
      .add_option("--caller-token-file", options.token_file,
                  "Answer only at /validate/TOKEN; one token a line")
      ->type_name("FILE");
  command.add_option("--secret", options.secret, "The Secret in which replicas share a CA and tokens")
      ->type_name("NAMESPACE/NAME");
  command
      .add_option("--webhook-configuration", options.webhook_configuration,
                  "The ValidatingWebhookConfiguration to write the CA bundle and token to")
      ->type_name("NAME");
  Lifetimes& lifetimes = options.lifetimes;
  add_duration(command, "--ca-lifetime", lifetimes.authority,
               "How long crdgate's own CA is valid (default: 365d)");
  add_duration(command, "--certificate-lifetime", lifetimes.certificate,
               "How long its own certificate is valid (default: 24h)");
  add_duration(command, "--token-lifetime", lifetimes.token,
               "How long its own tokens are used (default: 24h)");
  add_duration(command, "--rotation-overlap", lifetimes.overlap,
               "The wait between the steps of a rotation (default: 5m)");
}

Action bind_serve(CLI::App& command) {
  auto options = std::make_shared<ServeOptions>();
  ListenOptions& listen = options->listen;
  add_choice(command, "--mode", options->mode, {{"enforce", Mode::enforce}, {"audit", Mode::audit}},
             "Deny, or only warn");
  add_policy_flag(command, options->policy_file);
  CLI::Option* kubeconfig = command
                                .add_option("--kubeconfig", options->kubeconfig,
                                            "The cluster to read (default: the pod's, or none)")
                                ->type_name("FILE");
  command.add_option("--context", options->context, "A context of that file")
      ->type_name("NAME")
      ->needs(kubeconfig);
  command
      .add_option("--bind-address", listen.address,
                  "The address of both ports; :: for all (default: all in a pod, else 127.0.0.1)")
      ->type_name("IP");
  const CLI::Validator is_port = CLI::Range(1, 65535).description("");
  command.add_option("--port", listen.port, "The TLS port, for reviews (default: 8443)")
      ->type_name("PORT")
      ->check(is_port);
  command
      .add_option("--health-port", listen.health_port,
                  "The port for /healthz, /readyz and /metrics (default: 8080)")
      ->type_name("PORT")
      ->check(is_port);
  add_choice(command, "--tls-min-version", listen.requires_tls13, {{"1.2", false}, {"1.3", true}},
             "The oldest TLS to accept");
  add_duration(command, "--shutdown-delay", listen.shutdown_delay,
               "How long to serve after SIGTERM (default: 5s)");
  command
      .add_option("--auto-grant", options->auto_grant_role,
                  "Keep this ClusterRole allowing list and watch on the objects of every installed CRD")
      ->type_name("ROLE");
  command
      .add_option("--service-account", options->service_account,
                  "This server's account, for the commands that its warnings suggest")
      ->type_name("NAMESPACE:NAME");
  add_repeated(command, "--bypass-group", options->bypassed_groups, "GROUP",
               "An API group whose CRDs are not reviewed in a Helm release");
  add_duration(command, "--audit-interval", options->audit_interval,
               "The time between audits of the installed CRDs, or 0 for none (default: 5m)");
  command.add_flag_callback(
      "--no-events", [options] { options->writes_events = false; }, "Write no Kubernetes Events");
  command
      .add_option("--memory-limit", options->memory_limit, "The memory limit to stay under (default: 128Mi)")
      ->transform(CLI::AsSizeValue(true).description(""))
      ->type_name("SIZE");
  using enum LogLevel;
  add_choice(command, "--log-level", options->log_level,
             {{"debug", debug}, {"info", info}, {"warning", warning}, {"error", error}},
             "The lowest level to log");
  add_identity_flags(command, options->identity);
  command.footer("Exit status: 0 stopped by a signal, 2 could not start.");
  return [options] { return run_serve(*options); };
}

Action bind_probe(CLI::App& command) {
  auto options = std::make_shared<ProbeOptions>();
  add_choice(command, "--mode", options->mode,
             {{"any", std::nullopt}, {"enforce", Mode::enforce}, {"audit", Mode::audit}},
             "The mode to wait for");
  add_duration(command, "--timeout", options->timeout, "How long to wait (default: 30s)");
  add_cluster_flags(command, options->kubeconfig, options->context);
  command.footer("Exit status: 0 the webhook answered, 1 it did not answer in time, 2 could not probe.");
  return [options] { return run_probe(*options); };
}

struct Command {
  const char* name;
  const char* summary;
  Binder bind;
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
