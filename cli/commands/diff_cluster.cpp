#include "cli/commands/diff_cluster.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "cli/commands/backup.hpp"
#include "cli/commands/cluster_flags.hpp"
#include "cli/commands/next_steps.hpp"
#include "cli/input/files.hpp"
#include "cli/input/read_manifests.hpp"
#include "cli/input/unrendered.hpp"
#include "cli/report/progress.hpp"
#include "cluster/store/access_review.hpp"
#include "cluster/store/cluster_store.hpp"
#include "cluster/store/installed_crds.hpp"
#include "validation/document/text.hpp"
#include "validation/model/names.hpp"
#include "validation/rules/helm.hpp"
#include "validation/verdict/reply.hpp"

namespace crdgate {
namespace {

constexpr std::chrono::seconds first_call_timeout{20};

bool is_refusal(const Finding& finding) {
  return finding.severity == Severity::error && finding.rule->category == Category::invalid;
}

class ClusterDiff {
 public:
  ClusterDiff(const ClusterDiffOptions& options, AnalysisOptions analysis, Results& results)
      : options_(options),
        analysis_(std::move(analysis)),
        results_(results),
        client_(load_kubeconfig(options.kubeconfig, options.context)),
        cluster_flags_(cluster_flags_text(options.kubeconfig, options.context)),
        steps_(cluster_flags_) {
    analysis_.cluster = Release::parse(client_.server_version(first_call_deadline()));
    if (!options.backup_folder.empty()) {
      backup_.emplace(options.backup_folder);
      // A waived finding is only `info`, and its objects need the backup most.
      analysis_.wants_info = true;
    }
  }

  void run(const Manifests& manifests, const std::string& path, std::string_view render_flags) {
    const std::vector<std::string> owned = owned_by_release();
    std::vector<std::string> dropped = manifests.complete ? owned : std::vector<std::string>();
    for (const CrdManifest& manifest : manifests.crds) std::erase(dropped, manifest.crd.name);

    Progress progress("Checked", manifests.crds.size() + dropped.size());
    for (const CrdManifest& manifest : manifests.crds) {
      const std::optional<Crd> stored = installed(manifest.crd.name);
      Request request = request_for(manifest, stored ? &*stored : nullptr);
      request.origin.stored_is_in_release = std::ranges::count(owned, manifest.crd.name) > 0;
      analyze_one(request, manifest.file, progress);
    }
    for (const std::string& name : dropped) {
      const std::optional<Crd> stored = installed(name);
      if (stored) analyze_one({.stored = &*stored, .origin = {.stored_is_in_release = true}}, "", progress);
    }
    if (backup_) results_.notes.push_back(backup_->summary(cluster_flags_));
    results_.steps = std::move(steps_).take(backup_step(path, render_flags));
  }

 private:
  Deadline first_call_deadline() const { return deadline_in(std::min(options_.timeout, first_call_timeout)); }

  std::optional<Crd> installed(std::string_view name) {
    if (!is_dns_subdomain(name)) return std::nullopt;
    try {
      return read_crd(client_.get(crd_path(name), deadline_in(options_.timeout)));
    } catch (const ClusterError& error) {
      if (error.code != 404) throw;
      return std::nullopt;
    }
  }

  std::vector<std::string> owned_by_release() {
    if (options_.release.empty()) return {};
    std::vector<std::string> owned;
    std::set<std::string> others;
    list_crd_metadata(client_, first_call_deadline(), [&](const Value& metadata) {
      const std::string release = helm_release_of(metadata);
      if (release == options_.release) owned.emplace_back(metadata["name"].text());
      if (!release.empty()) others.insert(printable(release));
    });
    if (!owned.empty()) return owned;
    // A misspelt name must not look like a pass.
    const std::vector<std::string_view> known(others.begin(), others.end());
    if (const auto meant = nearest(options_.release, known)) {
      results_.input_errors.push_back({.cause = fmt::format("the release {} owns no CRD; did you mean {}?",
                                                            quote(options_.release), quote(*meant))});
    } else {
      results_.notes.push_back(
          fmt::format("the release {} owns no CRD, so no deletion was checked. That is "
                      "expected for a new release, or for CRDs in a chart's crds/ folder",
                      quote(options_.release)));
    }
    return owned;
  }

  void analyze_one(const Request& request, const std::string& file, Progress& progress) {
    const Crd& crd = request.crd();
    ClusterStore store(client_, names_, deadline_in(options_.timeout),
                       {.on_progress = std::bind_front(&Progress::read_objects, &progress, crd.names.plural),
                        .webhook_access = std::bind_front(&InstalledWebhook::access_to, &webhook_)});
    AnalysisOptions analysis = analysis_;
    analysis.objects = &store;
    analysis.installed = &store;
    if (Checked* checked = add_verdict(request, file, analysis, results_)) {
      // No waiver or exemption helps with what the API server itself refuses.
      if (std::ranges::none_of(checked->verdict.findings, is_refusal) &&
          !waiver_command(checked->verdict, request, analysis.policy)) {
        checked->override_hint = override_hint(checked->verdict, request, analysis.policy);
      }
      steps_.add(checked->verdict, request, analysis.policy);
      if (backup_ && request.stored != nullptr) back_up(*request.stored, checked->verdict);
    }
    progress.finish_crd();
  }

  void back_up(const Crd& stored, const Verdict& verdict) {
    ClusterStore store(client_, names_, deadline_in(options_.timeout));
    try {
      backup_->add(stored, verdict, store);
    } catch (const std::runtime_error& error) {
      results_.input_errors.push_back({.cause = printable(error.what()), .crd = std::string(stored.name)});
    }
  }

  NextStep backup_step(const std::string& path, std::string_view render_flags) const {
    if (backup_) return {};
    return {
        NextStep::Action::back_up,
        "",
        path == "-" ? "Back up the CRDs and the harmed objects. Pipe the same manifests into this command."
                    : "Back up the CRDs and the harmed objects.",
        {fmt::format("crdgate diff --cluster {}{}{}{} --backup crdgate-backup", shell_word(printable(path)),
                     render_flags, flag_text("--release", options_.release), cluster_flags_)}};
  }

  const ClusterDiffOptions& options_;
  AnalysisOptions analysis_;
  Results& results_;
  ApiClient client_;
  CrdNameCache names_{client_};
  InstalledWebhook webhook_{client_};
  std::string cluster_flags_;
  NextSteps steps_;
  std::optional<Backup> backup_;
};

}  // namespace

ExitStatus run_cluster_diff(const std::string& path, const AnalysisFlags& analysis,
                            const ClusterDiffOptions& options) {
  if (!options.release.empty() && split(options.release, '/').size() != 2) {
    throw std::runtime_error(fmt::format("--release takes NAMESPACE/NAME, not {}", quote(options.release)));
  }
  const Policy policy = load_policy(analysis.policy_file);
  InputOptions input = analysis.input_options(policy);
  // A chart may have dropped its last CRD.
  input.allow_empty = input.allow_empty || !options.release.empty();
  input.helm_release = options.release;
  input.finds_unrendered = true;
  Manifests manifests = read_crd_manifests({&path, 1}, input);
  Results results{.input_errors = unrendered_crds(manifests)};
  results.lists_changes = analysis.report.lists_changes();
  results.note_skipped_files(manifests);
  results.take_sources_and_errors(manifests);
  add_hidden_crds(manifests, analysis.analysis_options(policy), results);
  try {
    if (!manifests.crds.empty() || !options.release.empty()) {
      ClusterDiff(options, analysis.analysis_options(policy), results)
          .run(manifests, path, input.render.as_flags());
    }
  } catch (const ClusterError& error) {
    results.input_errors.push_back({.cause = error.what()});
  }
  return print_report(std::move(results), analysis.report);
}

}  // namespace crdgate
