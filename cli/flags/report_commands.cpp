// The flags of the commands that only report.

#include <algorithm>
#include <memory>

#include "cli/commands/audit.hpp"
#include "cli/commands/check.hpp"
#include "cli/commands/diff.hpp"
#include "cli/commands/diff_cluster.hpp"
#include "cli/commands/rules.hpp"
#include "cli/commands/test.hpp"
#include "cli/flags/binders.hpp"
#include "cli/flags/common_flags.hpp"

namespace crdgate {
namespace {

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

}  // namespace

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

}  // namespace crdgate
