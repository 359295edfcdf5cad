#include "validation/verdict/verdict.hpp"

#include <algorithm>

#include "validation/rules/families.hpp"
#include "validation/rules/installed.hpp"
#include "validation/rules/manifests.hpp"
#include "validation/rules/tolerance.hpp"
#include "validation/verdict/catalogue.hpp"
#include "validation/verdict/evidence.hpp"
#include "validation/verdict/excuses.hpp"
#include "validation/verdict/neighbours.hpp"

namespace crdgate {
namespace {

/// What later releases do is known from their source alone.
constexpr Release newest_tested_release{34};

bool is_serious(const Finding& finding) {
  return finding.severity >= Severity::warning;
}

/// Either can be very long, and then the other is short.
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

/// The state that one verdict's parts share.
class Judge {
 public:
  explicit Judge(const Setting& setting)
      : setting_(setting),
        target_(setting.target ? setting.target : setting.policy.kube_version),
        release_(std::min(
            {target_.value_or(newest_release), setting.cluster.value_or(newest_release), newest_release})),
        budget_(setting.limits),
        patterns_(budget_),
        validator_(release_, patterns_, budget_) {}

  Verdict decide(const Request& request) {
    const Crd& subject = request.proposed != nullptr ? *request.proposed : *request.stored;
    Report report = new_report(subject);
    Findings findings;
    if (request.proposed == nullptr) {
      judge_deletion(subject, setting_, report);
    } else {
      check_surprises(request.surprises, report);
      if (setting_.policy.waivers) check_waivers(subject, report);
      const bool same_spec =
          request.stored != nullptr && subject.source["spec"].reads_like(request.stored->source["spec"]);
      // In a manifest the metadata may still be at fault. From an API server, it has passed.
      if (!same_spec || is_manifest()) findings = new_faults(request, report);
      if (!same_spec && subject.is_decoded()) judge_against_cluster(request, report);
    }
    append(findings, weighed(report.take()));
    return conclude(std::move(findings), request);
  }

  Findings decide_sample(const Document& resource, const Crd& crd) {
    Report report = new_report(crd);
    const Standard standard = standard_for(crd, false);
    Inspection inspection{crd, nullptr, standard, patterns_, validator_, budget_, report};
    check_surprises(resource.surprises, report);
    check_sample(inspection, resource.value);
    return conclude(weighed(report.take()), {.proposed = &crd}).findings;
  }

  Verdict decide_state(const Crd& crd) {
    Report report = new_report(crd);
    check_state(crd, report);
    if (setting_.store != nullptr) check_neighbours(crd, nullptr, *setting_.store, report);
    return conclude(weighed(report.take()), {.proposed = &crd});
  }

  Verdict decide_stored_objects(const Crd& crd, Reading& reading) {
    reading = {};
    if (!crd.may_have_objects()) return {};
    const Version* version = crd.readable_version();
    if (version == nullptr) {
      reading = {Reading::Outcome::failed, "no version is served", "Serve one, so that they can be listed."};
      return {};
    }
    Validator in_cluster(holder(), patterns_, budget_);
    InvalidObjects invalid(crd, *version, in_cluster, setting_.objects_named);
    reading = setting_.store->for_each_object(crd, version->name,
                                              [&](const Value& object) { invalid.check(object); });
    Report report = new_report(crd);
    invalid.report_to(report, reading.complete());
    return conclude(weighed(report.take()), {.proposed = &crd});
  }

 private:
  /// To call an object harmed takes a release that somebody named, or behaviour that has been observed.
  Release holder() const { return setting_.cluster.value_or(target_.value_or(newest_tested_release)); }

  bool is_manifest() const { return setting_.origin == Setting::Origin::manifest; }

  Report new_report(const Crd& crd) const { return {crd.name, setting_.limits}; }

  Standard standard_for(const Crd& crd, bool converted_from_v1beta1) const {
    return {.release = release_,
            .checks_availability =
                is_manifest() || (target_ && (!setting_.cluster || *target_ < *setting_.cluster)),
            .is_manifest = is_manifest(),
            .through_v1beta1 = crd.v1beta1.has_value() || converted_from_v1beta1,
            .wants_advice = setting_.wants_info || raises_advice(setting_.policy),
            .scopes = setting_.policy.scopes};
  }

  Findings inspected(const Crd& crd, const Crd* stored, const Standard& standard,
                     std::span<const Family* const> families) {
    Report report = new_report(crd);
    Inspection inspection{crd, stored, standard, patterns_, validator_, budget_, report};
    inspect(inspection, families);
    return report.take();
  }

  /// What is wrong with the proposed CRD in itself, less what was wrong with the stored one.
  Findings new_faults(const Request& request, Report& report) {
    const Crd& proposed = *request.proposed;
    const Standard standard = standard_for(proposed, request.converted_from_v1beta1);
    Standard stored_standard =
        request.stored != nullptr ? standard_for(*request.stored, request.converted_from_v1beta1) : standard;
    stored_standard.wants_advice = raises_advice(setting_.policy);
    Findings findings = inspected(proposed, request.stored, standard, crd_families);

    // Of the stored CRD's faults, only those of the same kinds matter.
    const std::vector<const Family*> at_fault = families_behind(findings);
    std::optional<Findings> of_stored;
    const auto stored_findings = [&]() -> const Findings& {
      if (!of_stored) {
        of_stored = request.stored != nullptr
                        ? inspected(*request.stored, request.stored, stored_standard, at_fault)
                        : Findings();
      }
      return *of_stored;
    };
    tolerate(findings, proposed, standard, stored_findings);
    findings = weighed(std::move(findings));
    if (request.stored != nullptr && std::ranges::any_of(findings, is_serious)) {
      Findings old = stored_findings();
      tolerate(old, *request.stored, stored_standard, stored_findings);
      set_aside_old_faults(findings, old, proposed, report);
    }
    return findings;
  }

  /// Last of all, since a scan of the objects may use up the time that is left.
  void judge_against_cluster(const Request& request, Report& report) {
    if (setting_.store != nullptr) {
      check_neighbours(*request.proposed, request.stored, *setting_.store, report);
    }
    if (request.stored == nullptr) return;
    Validator in_cluster(holder(), patterns_, budget_);
    judge_changes(request, setting_, in_cluster, budget_, report);
  }

  Findings weighed(Findings findings) const {
    const bool server_knows_better = !is_manifest() && setting_.cluster > newest_release;
    for (Finding& finding : findings) {
      const auto chosen = setting_.policy.rules.find(finding.rule->id);
      if (chosen != setting_.policy.rules.end()) finding.severity = chosen->second;
      // What the policy's older release lacks is not for this cluster's server to say.
      if (server_knows_better && finding.rule->category == Category::invalid &&
          std::ranges::count(release_rules.rules, finding.rule) == 0) {
        finding.severity = std::min(finding.severity, Severity::warning);
      }
    }
    return findings;
  }

  Verdict conclude(Findings findings, const Request& request) const {
    Verdict verdict{.excuses = excuse(findings, request, setting_.policy)};
    const Severity least = setting_.wants_info ? Severity::info : Severity::warning;
    std::erase_if(findings, [&](const Finding& finding) { return finding.severity < least; });
    // Sorting takes room for a copy, and the longest lists are of one fault repeated.
    const auto rank = [](const Finding& f) { return std::pair(f.severity, f.harmed_count > 0); };
    if (!std::ranges::is_sorted(findings, std::greater(), rank)) {
      std::ranges::stable_sort(findings, std::greater(), rank);
    }
    verdict.findings = std::move(findings);
    return verdict;
  }

  const Setting& setting_;
  std::optional<Release> target_;
  Release release_;
  Budget budget_;
  Patterns patterns_;
  Validator validator_;
};

}  // namespace

bool Verdict::denies() const {
  return std::ranges::count(findings, Severity::error, &Finding::severity) > 0;
}

Verdict judge(const Request& request, const Setting& setting) {
  return Judge(setting).decide(request);
}

Verdict judge_state(const Crd& installed, const Setting& setting) {
  return Judge(setting).decide_state(installed);
}

Verdict judge_stored_objects(const Crd& installed, const Setting& setting, Reading& reading) {
  return Judge(setting).decide_stored_objects(installed, reading);
}

Findings judge_sample(const Document& resource, const Crd& crd, const Setting& setting) {
  return Judge(setting).decide_sample(resource, crd);
}

}  // namespace crdgate
