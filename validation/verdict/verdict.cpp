#include "validation/verdict/verdict.hpp"

#include <algorithm>

#include "validation/document/text.hpp"
#include "validation/rules/bundles.hpp"
#include "validation/rules/conflicts.hpp"
#include "validation/rules/helm.hpp"
#include "validation/rules/installed.hpp"
#include "validation/rules/manifests.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/rules/ratcheting.hpp"
#include "validation/rules/rule_groups.hpp"
#include "validation/rules/version_users.hpp"
#include "validation/rules/webhook_access.hpp"
#include "validation/verdict/catalogue.hpp"
#include "validation/verdict/grade.hpp"
#include "validation/verdict/old_faults.hpp"
#include "validation/verdict/severity.hpp"
#include "validation/verdict/suppressions.hpp"
#include "validation/verdict/unreadable.hpp"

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

bool raises_advice(const Policy& policy) {
  return std::ranges::any_of(policy.rules, [](const auto& entry) {
    const Rule* rule = find_rule(entry.first);
    return rule != nullptr && rule->category == Category::advice && entry.second >= Severity::warning;
  });
}

bool leaves_spec_alone(const Request& request) {
  return request.stored != nullptr && request.proposed != nullptr &&
         request.proposed->source["spec"].reads_like(request.stored->source["spec"]);
}

void note_conversion_patch(Findings& findings, std::string_view patch) {
  for (Finding& finding : findings) {
    finding.assumes_no_webhook = finding.assumes_no_webhook && !patch.empty();
    if (!finding.assumes_no_webhook) continue;
    finding.message += " (this assumes no conversion webhook, but a Kustomize patch adds one: use --render)";
    finding.fix = "Check the kustomization that includes " + printable(patch) + ", with --render.";
  }
}

/// The state that one verdict's parts share.
class Analyzer {
 public:
  explicit Analyzer(const AnalysisOptions& options)
      : options_(options),
        target_(options.target ? options.target : options.policy.kube_version),
        release_(std::min(
            {target_.value_or(newest_release), options.cluster.value_or(newest_release), newest_release})),
        meter_(options.limits),
        patterns_(meter_),
        validator_(release_, patterns_, meter_) {}

  Verdict decide(const Request& request) {
    if (request.proposed == nullptr) return decide_deletion(request);
    const Crd& proposed = *request.proposed;
    const SeverityContext context{options_, leaves_spec_alone(request)};
    FindingSink sink(proposed.name, options_.limits);
    Findings findings = new_faults(request, context, sink);
    if (!context.spec_unchanged) {
      // The scan comes last, since it may use up the time that is left.
      if (options_.installed != nullptr) check_conflicts(proposed, request.stored, *options_.installed, sink);
      if (request.stored != nullptr) {
        check_changes(*request.stored, proposed, sink);
      } else if (!options_.is_manifest() && options_.installed != nullptr) {
        check_webhook_access(proposed, *options_.installed, sink);
      }
    }
    if (!request.differing_copy.empty()) flag_differing_copy(proposed, request.differing_copy, sink);
    if (request.overflows_helm_release) flag_helm_release_size(proposed, sink);
    Findings of_update = sink.take();
    drop_findings_on_unreadable(of_update, proposed);
    report_unreadable(proposed, "the CRD", proposed.source.position(), sink);
    if (request.stored != nullptr && !context.spec_unchanged) {
      drop_findings_on_unreadable(of_update, *request.stored);
      report_unreadable(*request.stored, "the old CRD", proposed.source.position(), sink);
    }
    append(of_update, sink.take());
    append(findings, std::move(of_update));
    append(findings, removal_by_helm(request));
    if (!proposed.conversion.by_webhook()) note_conversion_patch(findings, request.conversion_patch);
    return conclude(std::move(findings), request, context);
  }

  Findings decide_sample(const Document& resource, const Crd& crd, std::string file) {
    FindingSink sink(crd.name, options_.limits);
    const RuleOptions rule_options = rule_options_for(crd, false);
    RuleContext context{crd, nullptr, rule_options, patterns_, validator_, meter_, sink};
    check_yaml_warnings(resource.yaml_warnings, sink);
    check_sample(context, resource.value);
    Findings findings = sink.take();
    drop_findings_on_unreadable(findings, crd);
    return conclude(std::move(findings), {.proposed = &crd, .file = std::move(file)}, {options_}).findings;
  }

  Findings decide_stray(const Document& object, std::span<const Crd* const> crds, std::string file) {
    const Crd* meant = crd_meant_by(object.value, crds);
    FindingSink sink(meant != nullptr ? meant->name : "", options_.limits);
    if (meant != nullptr) flag_near_miss(object.value, *meant, sink);
    check_separators(object.yaml_warnings, true, sink);
    return conclude(sink.take(), {.file = std::move(file)}, {options_}).findings;
  }

  Verdict decide_state(const Crd& crd) {
    FindingSink sink(crd.name, options_.limits);
    check_state(crd, sink);
    if (options_.policy.waivers) check_standing_waivers(crd, sink);
    if (options_.installed != nullptr) {
      check_conflicts(crd, nullptr, *options_.installed, sink);
      check_webhook_access(crd, *options_.installed, sink);
    }
    return conclude(sink.take(), {.proposed = &crd}, {options_});
  }

  Verdict decide_stored_objects(const Crd& crd, ListStatus& status) {
    status = {};
    if (!crd.may_have_objects()) return {};
    const Version* version = crd.readable_version();
    if (version == nullptr) {
      status = {ListStatus::Outcome::unavailable, "no version is served",
                "Serve one, so that they can be listed."};
      return {};
    }
    Validator in_cluster(options_.release_of_objects(), patterns_, meter_);
    InvalidObjects invalid(crd, *version, in_cluster, options_.objects_named);
    VersionUsers users(crd, options_.objects_named);
    ScanResult progress;
    ObjectVisitor visitor;
    visitor.on_item = [&](const Value& object) {
      invalid.check(object);
      users.check(object["metadata"]);
      progress.seen = invalid.seen();
      if (options_.on_progress) options_.on_progress(0, progress);
    };
    visitor.on_past_limit = std::bind_front(&InvalidObjects::add_unchecked, &invalid);
    visitor.on_total = [&](std::size_t total) { progress.expected = total; };
    visitor.on_restart = [&] {
      invalid.restart();
      users.restart();
    };
    status = options_.objects->for_each_object(crd, version->name, visitor);
    FindingSink sink(crd.name, options_.limits);
    invalid.report_to(sink, status.complete());
    users.report_to(sink);
    return conclude(sink.take(), {.proposed = &crd}, {options_});
  }

 private:
  RuleOptions rule_options_for(const Crd& crd, bool converted_from_v1beta1) const {
    return {.release = release_,
            .checks_availability =
                options_.is_manifest() || (target_ && (!options_.cluster || *target_ < *options_.cluster)),
            .is_manifest = options_.is_manifest(),
            .through_v1beta1 = crd.v1beta1.has_value() || converted_from_v1beta1,
            .wants_advice = options_.wants_info || raises_advice(options_.policy),
            .scopes = options_.policy.scopes};
  }

  Verdict decide_deletion(const Request& request) {
    const Crd& stored = *request.stored;
    FindingSink sink(stored.name, options_.limits);
    if (stored.is_terminating()) return {};
    if (!request.stored_is_in_release) {
      grade_deletion(stored, count_objects(stored, options_), sink);
    } else if (!is_kept_by_helm(stored)) {
      grade_removal_by_helm(stored, "the chart no longer has the CRD", stored.source.position(),
                            count_objects(stored, options_), sink);
    }
    return conclude(sink.take(), request, {options_});
  }

  /// Helm deletes what leaves a release, even if the chart still installs it in another way.
  Findings removal_by_helm(const Request& request) {
    const Crd& proposed = *request.proposed;
    const bool leaves = request.proposed_is_in_crds_folder || is_helm_hook(proposed);
    if (!request.stored_is_in_release || !leaves || is_kept_by_helm(*request.stored)) return {};
    FindingSink sink(proposed.name, options_.limits);
    grade_removal_by_helm(*request.stored,
                          is_helm_hook(proposed)
                              ? "the annotation helm.sh/hook takes the CRD out of the release"
                              : "the CRD moves from templates/ to crds/, out of the release",
                          proposed.source.position(), count_objects(*request.stored, options_), sink);
    return sink.take();
  }

  Findings faults_of(const Crd& crd, const Crd* stored, std::span<const YamlWarning> yaml_warnings,
                     const RuleOptions& rule_options, std::span<const RuleGroup* const> groups) {
    FindingSink sink(crd.name, options_.limits);
    RuleContext context{crd, stored, rule_options, patterns_, validator_, meter_, sink};
    if (!groups.empty()) inspect(context, groups);
    check_yaml_warnings(yaml_warnings, sink);
    if (options_.policy.waivers) check_waivers(crd, sink);
    Findings findings = sink.take();
    drop_findings_on_unreadable(findings, crd);
    return findings;
  }

  /// What is wrong with the proposed CRD in itself, less what was wrong with the stored one.
  Findings new_faults(const Request& request, const SeverityContext& context, FindingSink& sink) {
    const Crd& proposed = *request.proposed;
    const RuleOptions rule_options = rule_options_for(proposed, request.converted_from_v1beta1);
    RuleOptions stored_options = request.stored != nullptr
                                     ? rule_options_for(*request.stored, request.converted_from_v1beta1)
                                     : rule_options;
    stored_options.wants_advice = raises_advice(options_.policy);
    // With `spec` unchanged only metadata can be at fault, and an API server has checked that already.
    const bool needs_rules = !context.spec_unchanged || options_.is_manifest();
    Findings findings = faults_of(proposed, request.stored, request.yaml_warnings, rule_options,
                                  std::span(crd_rule_groups).first(needs_rules ? crd_rule_groups.size() : 0));

    // Of the stored CRD's faults, only those of the same kinds matter.
    const std::vector<const RuleGroup*> at_fault = groups_behind(findings);
    std::optional<Findings> of_stored;
    const auto stored_findings = [&]() -> const Findings& {
      if (!of_stored) {
        of_stored = request.stored != nullptr
                        ? faults_of(*request.stored, request.stored, request.stored_yaml_warnings,
                                    stored_options, at_fault)
                        : Findings();
      }
      return *of_stored;
    };
    apply_ratcheting(findings, proposed, rule_options, stored_findings);
    assign_severities(findings, context);
    const auto is_serious = [](const Finding& finding) { return finding.severity >= Severity::warning; };
    if (request.stored != nullptr && std::ranges::any_of(findings, is_serious)) {
      Findings old = stored_findings();
      apply_ratcheting(old, *request.stored, stored_options, stored_findings);
      drop_preexisting(findings, old, proposed, sink);
    }
    return findings;
  }

  void check_changes(const Crd& stored, const Crd& proposed, FindingSink& sink) {
    const Plan plan = plan_update(stored, proposed, meter_);
    if (plan.stops_serving) grade_last_version_unserved(plan, count_objects(stored, options_), sink);
    if (!plan.scans.empty() && options_.is_manifest() && options_.installed != nullptr) {
      check_webhook_access(proposed, *options_.installed, sink);
    }
    const bool scans_elsewhere = options_.run_scans && !plan.scans.empty();
    grade_changes(plan, scans_elsewhere ? options_.run_scans(plan) : scan_objects(plan, options_), options_,
                  sink);
  }

  Verdict conclude(Findings findings, const Request& request, const SeverityContext& context) const {
    assign_severities(findings, context);
    const Crd* crd = request.proposed != nullptr ? request.proposed : request.stored;
    Verdict verdict{.suppressions = suppress(findings, request, options_.policy),
                    .crd = crd != nullptr ? printable(crd->name) : ""};
    if (!verdict.suppressions.empty()) assign_severities(findings, context);
    for (Finding& finding : findings)
      finding.is_incomplete = finding.is_incomplete || finding.rule == &not_checked;
    const Severity least = options_.wants_info ? Severity::info : Severity::warning;
    std::erase_if(findings, [&](const Finding& finding) { return finding.severity < least; });
    // A stable sort copies the list, and the longest lists repeat one fault, so they are sorted already.
    const auto rank = [](const Finding& f) { return std::pair(f.severity, f.harmed_count > 0); };
    if (!std::ranges::is_sorted(findings, std::greater(), rank)) {
      std::ranges::stable_sort(findings, std::greater(), rank);
    }
    verdict.findings = std::move(findings);
    return verdict;
  }

  const AnalysisOptions& options_;
  std::optional<Release> target_;
  Release release_;
  WorkMeter meter_;
  Patterns patterns_;
  Validator validator_;
};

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

Verdict analyze(const Request& request, const AnalysisOptions& options) {
  return Analyzer(options).decide(request);
}

Verdict analyze_state(const Crd& installed, const AnalysisOptions& options) {
  return Analyzer(options).decide_state(installed);
}

Verdict analyze_stored_objects(const Crd& installed, const AnalysisOptions& options, ListStatus& status) {
  return Analyzer(options).decide_stored_objects(installed, status);
}

struct SampleChecker::State : Analyzer {
  using Analyzer::Analyzer;
};

SampleChecker::SampleChecker(const AnalysisOptions& options) : state_(std::make_unique<State>(options)) {}
SampleChecker::~SampleChecker() = default;

Findings SampleChecker::check(const Document& resource, const Crd& crd, std::string file) {
  return state_->decide_sample(resource, crd, std::move(file));
}

Findings SampleChecker::check_stray(const Document& object, std::span<const Crd* const> crds,
                                    std::string file) {
  return state_->decide_stray(object, crds, std::move(file));
}

}  // namespace crdgate
