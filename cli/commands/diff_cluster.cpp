#include "cli/commands/diff_cluster.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>

#include "cli/commands/backup.hpp"
#include "cli/commands/cluster_flags.hpp"
#include "cli/commands/helm_change.hpp"
#include "cli/commands/next_steps.hpp"
#include "cli/commands/policy_file.hpp"
#include "cli/commands/skipped_crds.hpp"
#include "cli/input/files.hpp"
#include "cli/input/read_manifests.hpp"
#include "cli/input/unrendered.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/progress.hpp"
#include "cli/report/terminal.hpp"
#include "cluster/store/access_review.hpp"
#include "cluster/store/cluster_store.hpp"
#include "cluster/store/installed_crds.hpp"
#include "cluster/store/pending_names.hpp"
#include "cluster/store/stored_form.hpp"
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
        steps_(cluster_flags_, options.backup_folder) {
    analysis_.cluster = Release::parse(client_.server_version(first_call_deadline()));
    if (!options.backup_folder.empty()) {
      backup_.emplace(options.backup_folder);
      // A waived finding is only `info`, and its objects need the backup most.
      analysis_.wants_info = true;
    }
  }

  /// `command` is the one that runs this diff again.
  void run(const Manifests& manifests, const std::string& command, bool is_piped) {
    const HelmChange helm(manifests, options_.release, client_, first_call_deadline(), results_);
    const std::vector<std::string> dropped =
        options_.emits_crds ? std::vector<std::string>() : helm.dropped();
    Progress progress("Checked", manifests.crds.size() + dropped.size());
    for (const CrdManifest& manifest : manifests.crds) {
      check_manifest(manifest, helm, progress);
      progress.finish_crd();
    }
    for (const std::string& name : dropped) {
      if (const std::optional<Crd> stored = installed(name)) {
        check({.stored = &*stored, .origin = {.stored_is_in_release = true}}, "", progress);
      }
      progress.finish_crd();
    }
    if (!deleted_.empty()) {
      results_.notes.push_back(
          fmt::format("Helm will delete {}: {}", count_of(deleted_.size(), "CRD"), join_in_words(deleted_)));
    }
    if (backup_) results_.notes.push_back(backup_->summary(cluster_flags_));
    NextStep backup = backup_step(command, is_piped);
    results_.steps = std::move(steps_).take(std::move(backup));
    if (options_.emits_crds) return;
    skipped_.report(fmt::format("{} --emit-crds | kubectl apply --server-side --force-conflicts -f -{}",
                                command, cluster_flags_),
                    is_piped, analysis_, results_);
  }

  const SkippedCrds& skipped() const { return skipped_; }

 private:
  Deadline first_call_deadline() const { return deadline_in(std::min(options_.timeout, first_call_timeout)); }

  std::optional<Crd> installed(std::string_view name) {
    if (!is_dns_subdomain(name)) return std::nullopt;
    std::optional<Value> document = read_installed_crd(client_, name, deadline_in(options_.timeout));
    return document ? std::optional(read_crd(std::move(*document))) : std::nullopt;
  }

  void check_manifest(const CrdManifest& manifest, const HelmChange& helm, Progress& progress) {
    const std::optional<Crd> stored = installed(manifest.crd.name);
    Request request = request_for(manifest, stored ? &*stored : nullptr);
    const std::optional<Crd> patched = stored ? helm.patched(manifest, *stored) : std::nullopt;
    if (patched) request.proposed = &*patched;
    const HelmChange::Fate fate = helm.fate_of(manifest, request.stored);
    if (fate == HelmChange::Fate::skipped) {
      check_skipped(manifest, request, progress);
    } else if (fate == HelmChange::Fate::applied && !options_.emits_crds) {
      request.origin.stored_is_in_release = stored && helm.leaves_release(manifest.crd.name);
      check(request, manifest.file, progress);
    }
  }

  /// Its verdict is the report's only if the CRD is about to be applied by hand.
  void check_skipped(const CrdManifest& manifest, const Request& request, Progress& progress) {
    const bool is_installed = request.stored != nullptr;
    if (is_installed &&
        has_same_spec(in_stored_form(*request.proposed->document), *request.stored->document)) {
      results_.checked.push_back({.name = std::string(manifest.crd.name), .file = manifest.file});
    } else if (options_.emits_crds) {
      if (Checked* checked = check(request, manifest.file, progress))
        skipped_.add(manifest, is_installed, checked->verdict);
    } else if (Checked* checked = analyze_one(request, manifest.file, progress)) {
      skipped_.add(manifest, is_installed, std::exchange(checked->verdict, {}));
    }
  }

  /// Adds the verdict, and what to do about it. Null if there is none.
  Checked* check(const Request& request, const std::string& file, Progress& progress) {
    if (request.origin.stored_is_in_release && !is_kept_by_helm(*request.stored))
      deleted_.push_back(printable(request.stored->name));
    Checked* checked = analyze_one(request, file, progress);
    if (checked == nullptr) return nullptr;
    // No waiver or exemption helps with what the API server itself refuses.
    if (std::ranges::none_of(checked->verdict.findings, is_refusal) &&
        !waiver_command(checked->verdict, request, analysis_.policy)) {
      checked->override_hint = override_hint(checked->verdict, request, analysis_.policy);
    }
    add_cluster_flags_to_fixes(checked->verdict.findings, cluster_flags_);
    steps_.add(checked->verdict, request, analysis_.policy);
    return checked;
  }

  Checked* analyze_one(const Request& request, const std::string& file, Progress& progress) {
    const Crd& crd = request.crd();
    ClusterStore store(client_, names_, deadline_in(options_.timeout),
                       {.on_progress = std::bind_front(&Progress::read_objects, &progress, crd.names.plural),
                        .webhook_access = std::bind_front(&InstalledWebhook::access_to, &webhook_)});
    PendingNames::Index names(pending_, store);
    AnalysisOptions analysis = analysis_;
    analysis.objects = &store;
    analysis.installed = &names;
    Checked* checked = add_verdict(request, file, analysis, results_);
    if (checked != nullptr && backup_ && request.stored != nullptr)
      back_up(*request.stored, checked->verdict);
    if (request.proposed != nullptr && (request.stored == nullptr || request.stored->names != crd.names))
      pending_.add(crd);
    return checked;
  }

  void back_up(const Crd& stored, const Verdict& verdict) {
    ClusterStore store(client_, names_, deadline_in(options_.timeout));
    try {
      backup_->add(stored, verdict, store);
    } catch (const std::runtime_error& error) {
      results_.input_errors.push_back({.cause = printable(error.what()), .crd = std::string(stored.name)});
    }
  }

  NextStep backup_step(const std::string& command, bool is_piped) const {
    if (backup_) return {};
    return {NextStep::Action::back_up,
            "",
            is_piped ? "Back up the CRDs and the harmed objects. Pipe the same manifests into this command."
                     : "Back up the CRDs and the harmed objects.",
            {command + flag_text("--backup", steps_.backup_folder())}};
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
  PendingNames pending_;
  SkippedCrds skipped_;
  std::vector<std::string> deleted_;
};

/// Standard output leads to kubectl, so it gets nothing unless the CRDs pass.
ExitStatus emit_crds(const Results& results, const ReportOptions& options, const std::string& crds) {
  const ExitStatus status = exit_status_of(results, options);
  const bool colour = supports_colour(stderr);
  std::fputs((input_errors_text(results, colour) + text_report(results, options, colour)).c_str(), stderr);
  if (status == ExitStatus::success) write_stdout(crds);
  return status;
}

}  // namespace

ExitStatus run_cluster_diff(const std::string& path, const AnalysisFlags& analysis,
                            const ClusterDiffOptions& options) {
  if (!options.release.empty() && split(options.release, '/').size() != 2) {
    throw std::runtime_error(fmt::format("--release takes NAMESPACE/NAME, not {}", quote(options.release)));
  }
  const PolicyFile policy_file(analysis.policy_file);
  const Policy& policy = policy_file.policy;
  InputOptions input = analysis.input_options(policy);
  input.helm_release = options.release;
  input.kubeconfig = options.kubeconfig;
  input.context = options.context;
  input.finds_unrendered = true;
  Manifests manifests = read_manifests({&path, 1}, input);
  const bool is_release = manifests.release || !options.release.empty();
  if (options.emits_crds && !is_release && manifests.complete)
    throw std::runtime_error("--emit-crds needs --release, or Helm's dry run as the input");
  // A chart may have dropped its last CRD.
  if (!input.allow_empty && !is_release) require_a_crd(manifests, {&path, 1});
  Results results{.input_errors = unrendered_crds(manifests)};
  results.is_comparison = true;
  results.lists_changes = analysis.report.lists_changes();
  results.note_unknown_release(analysis.target(policy));
  results.note_skipped_files(manifests);
  results.take_sources_and_errors(manifests);
  add_hidden_crds(manifests, analysis.analysis_options(policy), results);
  const std::string command =
      fmt::format("crdgate diff --cluster {}{}{}{}{}", shell_word(printable(path)), input.render.as_flags(),
                  flag_text("--release", options.release), flag_text("--policy", analysis.policy_file),
                  cluster_flags_text(options.kubeconfig, options.context));
  std::string skipped_crds;
  try {
    if (!manifests.crds.empty() || (is_release && manifests.complete)) {
      ClusterDiff diff(options, analysis.analysis_options(policy), results);
      diff.run(manifests, command, path == "-");
      if (options.emits_crds) skipped_crds = diff.skipped().as_json();
    }
  } catch (const ClusterError& error) {
    results.input_errors.push_back({.cause = error.what()});
  }
  if (options.emits_crds) return emit_crds(results, analysis.report, skipped_crds);
  return report_or_emit_policy(std::move(results), analysis, policy_file);
}

}  // namespace crdgate
