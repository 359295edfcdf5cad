#include "validation/verdict/verdict.hpp"

#include <algorithm>
#include <iterator>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/harmless_surface.hpp"
#include "validation/document/text.hpp"
#include "validation/rules/ca_bundle.hpp"
#include "validation/rules/conflicts.hpp"
#include "validation/rules/helm.hpp"
#include "validation/rules/webhook_access.hpp"
#include "validation/verdict/grade.hpp"
#include "validation/verdict/inspector.hpp"
#include "validation/verdict/settle.hpp"
#include "validation/verdict/unreadable.hpp"
#include "validation/verdict/unreleased.hpp"

namespace crdgate {
namespace {

/// What later releases do is known from their source alone.
constexpr Release newest_tested_release{34};

/// Moves the shorter list into the longer, to save memory.
void append(Findings& findings, Findings more) {
  const bool is_longer = more.size() > findings.size();
  if (is_longer) findings.swap(more);
  findings.insert(is_longer ? findings.begin() : findings.end(), std::move_iterator(more.begin()),
                  std::move_iterator(more.end()));
}

void note_conversion_patch(Findings& findings, std::string_view patch) {
  for (Finding& finding : findings) {
    finding.assumes_no_webhook = finding.assumes_no_webhook && !patch.empty();
    if (!finding.assumes_no_webhook) continue;
    finding.message += " (this assumes no conversion webhook, but a Kustomize patch adds one: use --render)";
    finding.fix = "Check the kustomization that includes " + printable(patch) + ", with --render.";
  }
}

Change deletion(Position position, std::string_view what, std::string_view outcome, std::string_view fix) {
  return {.rule = &changes::crd_deleted,
          .risk = Risk::loses_objects,
          .position = position,
          .what = std::string(what),
          .fix = fix,
          .outcome = outcome};
}

/// Helm deletes what leaves a release, even if the chart still installs it in another way.
std::optional<Change> deletion_by_helm(const Request& request) {
  if (!request.origin.stored_is_in_release || is_kept_by_helm(*request.stored)) return std::nullopt;
  const auto because = [&](std::string_view outcome) {
    return deletion(
        request.crd().source.position(),
        request.proposed == nullptr ? "the CRD is removed"
                                    : "the CRD leaves its Helm release, so Helm deletes it",
        outcome,
        "First give the installed CRD the annotation helm.sh/resource-policy: keep, by a release that still has it in templates/ or with kubectl annotate.");
  };
  if (request.proposed == nullptr)
    return because("deleted by helm upgrade, because the chart no longer has the CRD");
  if (is_helm_hook(*request.proposed))
    return because(
        "deleted by helm upgrade, because the annotation helm.sh/hook takes the CRD out of the release");
  if (!request.origin.is_in_crds_folder) return std::nullopt;
  return because(
      "deleted by helm upgrade, because the CRD moves from templates/ to crds/, out of the release");
}

Plan plan_of(const Request& request, bool spec_unchanged, const AnalysisOptions& options, WorkMeter& meter) {
  Plan plan;
  if (request.stored == nullptr) {
    if (options.lists_all_changes) plan.harmless = {describe_new_crd(*request.proposed)};
    return plan;
  }
  const Crd& stored = *request.stored;
  if (request.proposed != nullptr && !spec_unchanged) {
    const bool has_cluster =
        !options.is_manifest() || (options.objects != nullptr && options.objects->converter_for(stored));
    plan = plan_update(stored, *request.proposed, meter,
                       {options.lists_all_changes ? Detail::all_changes : Detail::risky_changes, has_cluster,
                        !options.is_schema_only()});
  }
  if (auto by_helm = deletion_by_helm(request)) {
    plan.counted.push_back(std::move(*by_helm));
  } else if (request.proposed == nullptr &&
             (request.origin.stored_is_in_release || request.origin.is_in_crds_folder)) {
    plan.harmless = {harmless_change(changes::setting_changed, Proof::no_effect,
                                     "the CRD is removed from the chart, and Helm leaves it installed")};
  } else if (request.proposed == nullptr) {
    plan.counted = {deletion(stored.source.position(), "the CRD is removed", "deleted with the CRD",
                             "Back the objects up and delete them first, or leave the CRD installed.")};
  }
  return plan;
}

}  // namespace

// Only a release that somebody named counts, or else behaviour that has been observed.
Release AnalysisOptions::release_of_objects() const {
  return cluster.value_or(target.value_or(policy.kube_version.value_or(newest_tested_release)));
}

bool Verdict::denies() const {
  return std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
}

bool Verdict::awaits_scan() const {
  return std::ranges::any_of(findings, [](const Finding& finding) {
    return finding.evidence && finding.evidence->scan == ListStatus::Outcome::unfinished;
  });
}

Prepared prepare(const Request& request, const AnalysisOptions& options) {
  const Crd* stored = request.stored;
  const Crd* proposed = request.proposed;
  Prepared prepared{.request = request,
                    .spec_unchanged = stored != nullptr && proposed != nullptr &&
                                      has_same_spec(*stored->document, *proposed->document)};
  Inspector inspector(options);
  FindingSink sink(request.crd().name, options.limits);
  if (proposed != nullptr)
    prepared.faults = inspector.new_faults(request, {options, prepared.spec_unchanged}, sink);
  prepared.plan =
      std::make_shared<const Plan>(plan_of(request, prepared.spec_unchanged, options, inspector.meter()));

  if (proposed != nullptr && !prepared.spec_unchanged && options.installed != nullptr) {
    check_conflicts(*proposed, stored, *options.installed, sink);
    // The webhook tells of a CRD that it will not be able to check, and a preview of an update that it would
    // deny.
    const bool needs_access = options.is_manifest() ? !prepared.plan->scans.empty() : stored == nullptr;
    if (needs_access) check_webhook_access(*proposed, *options.installed, sink);
  }
  if (stored != nullptr && proposed != nullptr && options.objects != nullptr)
    check_new_ca_bundle(*stored, *proposed, *options.objects, sink);
  // A CRD that is terminating has been deleted already.
  const bool is_deleted_again = proposed == nullptr && stored->is_terminating();
  for (const Change& change : prepared.plan->counted) {
    if (!is_deleted_again) grade_count(change, *stored, count_objects(*stored, options), sink);
  }
  prepared.in_context = sink.take();
  return prepared;
}

Verdict conclude(Prepared prepared, std::vector<ScanResult> results, const AnalysisOptions& options) {
  const Request& request = prepared.request;
  FindingSink sink(request.crd().name, options.limits);
  grade_changes(*prepared.plan, std::move(results), options, sink);
  Findings findings = std::move(prepared.in_context);
  append(findings, sink.take());
  if (request.proposed != nullptr) {
    const Crd* compared = prepared.spec_unchanged ? nullptr : request.stored;
    set_aside_unreadable(findings, *request.proposed, compared, sink);
    append(findings, sink.take());
    append(prepared.faults, std::move(findings));
    findings = std::move(prepared.faults);
    if (!request.proposed->conversion.by_webhook())
      note_conversion_patch(findings, request.origin.conversion_patch);
  }
  if (request.released) mark_unreleased(findings, request, {options, prepared.spec_unchanged});
  Verdict verdict = settle(std::move(findings), request, {options, prepared.spec_unchanged});
  verdict.plan = std::move(prepared.plan);
  return verdict;
}

Verdict analyze(const Request& request, const AnalysisOptions& options) {
  Prepared prepared = prepare(request, options);
  std::vector<ScanResult> results = scan_objects(*prepared.plan, ScanOptions::of(options));
  return conclude(std::move(prepared), std::move(results), options);
}

}  // namespace crdgate
