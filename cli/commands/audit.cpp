#include "cli/commands/audit.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "cli/commands/cluster_flags.hpp"
#include "cli/commands/installer.hpp"
#include "cli/commands/policy_file.hpp"
#include "cli/report/audit_results.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/progress.hpp"
#include "cli/report/terminal.hpp"
#include "cluster/store/access_review.hpp"
#include "cluster/store/audit.hpp"
#include "cluster/store/cluster_store.hpp"
#include "cluster/store/installed_crds.hpp"
#include "system/parallel.hpp"
#include "validation/document/text.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/verdict/audit.hpp"

namespace crdgate {
namespace {

constexpr std::chrono::seconds call_timeout{60};
/// Enough to hide a distant server's latency, and few enough not to burden it.
constexpr std::size_t parallel_readers = 4;
constexpr std::size_t longest_installer = 160;
constexpr std::size_t objects_named = 1000;

std::vector<AuditedCrd> select_crds(const std::vector<CrdListing>& installed, const AuditOptions& options) {
  const auto require_match = [&](const std::string& pattern, bool is_group) {
    std::vector<std::string_view> known;
    known.reserve(installed.size());
    for (const CrdListing& crd : installed) known.push_back(is_group ? group_of(crd.name) : crd.name);
    if (std::ranges::any_of(known, [&](auto name) { return matches_any({&pattern, 1}, name); })) return;
    const auto suggestion = nearest(pattern, known);
    throw std::runtime_error(fmt::format("no installed CRD has the {} {}{}", is_group ? "group" : "name",
                                         quote(pattern),
                                         suggestion ? "; did you mean " + quote(*suggestion) + "?" : ""));
  };
  for (const std::string& pattern : options.names) require_match(pattern, false);
  for (const std::string& pattern : options.groups) require_match(pattern, true);

  std::vector<AuditedCrd> chosen;
  for (const CrdListing& crd : installed) {
    if ((options.names.empty() && options.groups.empty()) || matches_any(options.names, crd.name) ||
        matches_any(options.groups, group_of(crd.name))) {
      chosen.push_back({.name = crd.name});
    }
  }
  return chosen;
}

void append(Verdict& verdict, Verdict more) {
  std::ranges::move(more.findings, std::back_inserter(verdict.findings));
  std::ranges::move(more.suppressions, std::back_inserter(verdict.suppressions));
}

class Auditor {
 public:
  Auditor(const AuditOptions& options, const Policy& policy)
      : options_(options),
        client_(load_kubeconfig(options.kubeconfig, options.context)),
        analysis_{.policy = policy,
                  .origin = AnalysisOptions::Origin::api_server,
                  .cluster = Release::parse(client_.server_version(deadline_in(call_timeout))),
                  .target = options.kube_version,
                  .wants_info = options.report.wants_info(),
                  .objects_named = objects_named} {}

  ClusterAudit run() {
    const std::vector<CrdListing> installed = list_crds(client_, deadline_in(call_timeout));
    ClusterAudit audit{{client_.server(), analysis_.cluster, options_.kube_version},
                       options_.scan_objects,
                       select_crds(installed, options_)};
    const bool is_narrowed = audit.crds.size() < installed.size();
    audit_all(audit.crds);
    std::erase_if(audit.crds, [](const AuditedCrd& crd) { return !crd.outline && crd.unchecked.empty(); });

    const NameHolders names = names_in(audit.crds, is_narrowed);
    InstalledWebhook webhook(client_);
    const ClusterReading reading{.webhook_access = std::bind_front(&InstalledWebhook::access_to, &webhook)};
    for (AuditedCrd& crd : audit.crds) {
      if (!crd.outline) continue;
      StateVerdict state =
          examine_state(client_, *crd.outline, names, analysis_, deadline_in(audit_call_timeout), reading);
      append(crd.verdict, std::move(state.verdict));
      if (!state.unchecked.empty()) crd.unchecked.push_back(std::move(state.unchecked));
      // Positions refer to the API server's response, which the user never sees.
      for (Finding& finding : crd.verdict.findings) finding.position = {};
      add_cluster_flags_to_fixes(crd.verdict.findings,
                                 cluster_flags_text(options_.kubeconfig, options_.context));
    }
    return audit;
  }

 private:
  NameHolders names_in(const std::vector<AuditedCrd>& crds, bool is_narrowed) {
    NameHolders holders;
    if (is_narrowed) {
      for (const auto& names : all_names_.current(deadline_in(call_timeout))) holders.install(*names);
      return holders;
    }
    for (const AuditedCrd& crd : crds) {
      if (crd.outline) holders.install(names_of(*crd.outline->document));
    }
    return holders;
  }

  bool previews_upgrade() const { return options_.kube_version && options_.kube_version > analysis_.cluster; }

  /// The verdict on the cluster's release, or on the one that it is to be upgraded to. Then each finding that
  /// the present release does not have says so.
  Verdict verdict_by(const std::function<Verdict(AnalysisOptions)>& analyze_with) const {
    if (!previews_upgrade()) return analyze_with(analysis_);
    // With no cluster to vouch for it, a CRD is held to all that the API server would check.
    const auto on = [&](std::optional<Release> release) {
      AnalysisOptions analysis = analysis_;
      analysis.cluster.reset();
      analysis.target = release;
      return analyze_with(analysis);
    };
    const auto identity_of = [](const Finding& finding) {
      std::set<std::string> objects;
      for (const HarmedObject& object : finding.objects) objects.insert(object.qualified_name());
      return std::tuple(finding.rule, finding.severity, finding.version, finding.field, finding.harmed_count,
                        std::move(objects));
    };
    std::set<decltype(identity_of(Finding()))> present;
    for (const Finding& finding : on(analysis_.cluster).findings) present.insert(identity_of(finding));
    Verdict upgraded = on(options_.kube_version);
    for (Finding& finding : upgraded.findings) {
      if (present.contains(identity_of(finding))) continue;
      finding.follows_upgrade = true;
      finding.message =
          fmt::format("after the upgrade to {}: {}", options_.kube_version->str(), finding.message);
    }
    return upgraded;
  }

  void audit_all(std::vector<AuditedCrd>& crds) {
    Progress progress("Audited", crds.size());
    const auto work = [&](std::size_t i) {
      audit_one(crds[i], progress);
      progress.finish_crd();
    };
    for_each_in_parallel(crds.size(), work, parallel_readers);
  }

  void audit_one(AuditedCrd& audited, Progress& progress) {
    // If the API server has stopped answering, do not wait for one more timeout per CRD.
    if (timeouts_in_a_row_ >= parallel_readers) {
      audited.unchecked.emplace_back("it was not read: the API server had stopped answering");
      return;
    }
    try {
      const std::optional<Crd> crd = read_installed(client_, audited.name);
      timeouts_in_a_row_ = 0;
      if (!crd) return;
      audited.outline = outline_of(*crd);
      audited.installer = printable(shorten(installer_of(*crd), longest_installer));
      audited.verdict =
          verdict_by([&](const AnalysisOptions& analysis) { return analyze({.proposed = &*crd}, analysis); });
      if (options_.scan_objects) scan_objects(*crd, audited, progress);
    } catch (const ClusterError& error) {
      if (error.kind == ClusterError::Kind::timeout) ++timeouts_in_a_row_;
      audited.unchecked.push_back(fmt::format("it was not read: {}", error.what()));
    } catch (const LimitExceeded& error) {
      audited.unchecked.push_back(fmt::format("it exceeds a limit: {}", error.what()));
    }
  }

  void scan_objects(const Crd& crd, AuditedCrd& audited, Progress& progress) {
    // Each page has a timeout of its own.
    ClusterStore store(
        client_, all_names_, deadline_in(std::chrono::days(1)),
        {.on_progress = std::bind_front(&Progress::read_objects, &progress, crd.names.plural)});
    ListStatus status;
    append(audited.verdict, verdict_by([&](AnalysisOptions analysis) {
             analysis.objects = &store;
             ListStatus of_this_read;
             Verdict verdict = analyze_stored_objects(crd, analysis, of_this_read);
             if (status.complete()) status = std::move(of_this_read);
             return verdict;
           }));
    if (status.outcome == ListStatus::Outcome::not_allowed) {
      audited.unchecked.emplace_back("its objects were not read: listing them is not allowed (403)");
    } else if (!status.complete()) {
      audited.unchecked.push_back(
          fmt::format("its objects were not all read: {}. {}", status.cause, status.fix));
    }
  }

  const AuditOptions& options_;
  ApiClient client_;
  CrdNameCache all_names_{client_};
  AnalysisOptions analysis_;
  std::atomic<std::size_t> timeouts_in_a_row_ = 0;
};

std::vector<InputError> input_errors_of(const ClusterAudit& audit) {
  std::vector<InputError> errors;
  for (const AuditedCrd& crd : audit.crds) {
    for (const std::string& cause : crd.unchecked) {
      errors.push_back({.cause = fmt::format("{}: {}", printable(crd.name), cause), .crd = crd.name});
    }
  }
  return errors;
}

Results results_of(ClusterAudit audit) {
  Results results{.input_errors = input_errors_of(audit)};
  results.cluster = audit.cluster;
  results.note_unknown_release(audit.cluster.newest_named());
  for (AuditedCrd& crd : audit.crds) {
    if (!crd.outline) continue;
    results.checked.push_back(
        {.name = crd.name, .verdict = std::move(crd.verdict), .installer = crd.installer});
  }
  return results;
}

}  // namespace

ExitStatus run_audit(const AuditOptions& options) {
  const PolicyFile policy_file(options.policy_file);
  Policy policy = policy_file.policy;
  // A waiver that was added with kubectl is not in the manifest that a new cluster gets.
  if (options.emit_policy) policy.waivers = false;

  ClusterAudit audit = Auditor(options, policy).run();
  if (options.emit_policy) {
    const Results results{.input_errors = input_errors_of(audit)};
    std::fputs(input_errors_text(results, false).c_str(), stderr);
    write_stdout(policy_exempting(audit, policy_file.text, results.input_errors));
    return exit_status_of(results, options.report);
  }
  if (options.report.format == ReportFormat::text) {
    write_stdout(audit_text(audit, options.report, supports_colour(stdout)));
    return exit_status_of(results_of(std::move(audit)), options.report);
  }
  return print_report(results_of(std::move(audit)), options.report);
}

}  // namespace crdgate
