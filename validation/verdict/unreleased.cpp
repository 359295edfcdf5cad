#include "validation/verdict/unreleased.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "validation/changes/plan.hpp"
#include "validation/document/text.hpp"
#include "validation/proofs/visibility.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

bool is_about_the_update(const Finding& finding) {
  return finding.change != nullptr || (finding.rule->category == Category::invalid &&
                                       std::ranges::count(update_rules.rules, finding.rule) > 0);
}

/// Whether the first change alters a value in a way that can decide the harm of the second.
bool bears_on(const Change& altering, const Change& other) {
  if (altering.alteration == Alteration::none) return false;
  const std::vector<Step> altered = altering.steps();
  const std::vector<Step> place = other.steps();
  if (!may_overlap(altered, place)) return false;
  if (altered.size() <= place.size()) return true;
  const Keyword* keyword = other.constraint ? std::get_if<Keyword>(&*other.constraint) : nullptr;
  return keyword != nullptr && *keyword != Keyword::required && other.new_schema != nullptr &&
         keyword_sees(*other.new_schema, *keyword, Steps(altered).subspan(place.size()), altering.alteration);
}

/// Whether two changes that lead to the same CRD can stand for the same harm. In doubt, they can.
bool may_be_same_break(const Change& one, const Change& other) {
  const bool share_a_rule = std::ranges::find_first_of(one.cel_rules, other.cel_rules) != one.cel_rules.end();
  if (share_a_rule || bears_on(one, other) || bears_on(other, one)) return true;
  // Defaults can serve one constraint from different places.
  const auto is_of_a_default = [](const Change& change) {
    return change.keyword.name == name_of(Keyword::default_value);
  };
  if (is_of_a_default(one) && is_of_a_default(other)) return true;
  const std::vector<Step> steps = one.steps();
  return one.constraint && one.constraint == other.constraint && steps.size() == other.steps().size() &&
         may_overlap(steps, other.steps());
}

bool may_be_same_break(const Finding& since_base, const Finding& since_release) {
  if (since_release.severity != Severity::error) return false;
  if (since_release.rule == &not_checked) return true;
  if (since_base.version != since_release.version) return false;
  const auto is_of_a_field = [](const Finding& finding) {
    return finding.change != nullptr && finding.field.starts_with('.');
  };
  if (is_of_a_field(since_base) && is_of_a_field(since_release))
    return may_be_same_break(*since_base.change, *since_release.change);
  return since_base.rule == since_release.rule && since_base.field == since_release.field;
}

/// Such a change is no error if the old CRD had deprecated what it ends.
bool may_be_announced(const Finding& finding) {
  return finding.evidence && finding.evidence->risk > Risk::changes_behaviour &&
         finding.evidence->possible == HarmLevel::minor;
}

/// A deprecation that came after the release has warned nobody.
void require_released_deprecation(Finding& finding, const Verdict& since_release, std::string_view release) {
  const auto same = std::ranges::find_if(since_release.findings, [&](const Finding& other) {
    return other.severity == Severity::error && other.evidence && other.rule == finding.rule &&
           other.version == finding.version && other.field == finding.field;
  });
  if (same == since_release.findings.end()) return;
  finding.evidence = same->evidence;
  finding.message += fmt::format(" ({} had not deprecated it)", printable(release));
  finding.fix = "Keep it until a release has deprecated it.";
}

/// What was accepted or switched off since the release still breaks it, so of the policy only what adds
/// errors counts.
Verdict verdict_since_release(const Request& request, const AnalysisOptions& options) {
  Policy strict{.rules = options.policy.rules, .kube_version = options.policy.kube_version, .waivers = false};
  std::erase_if(strict.rules, [](const auto& entry) { return entry.second != Severity::error; });
  return analyze({.stored = request.released->crd, .proposed = request.proposed, .origin = request.origin},
                 {.policy = strict, .target = options.target, .wants_info = false, .limits = options.limits});
}

}  // namespace

void mark_unreleased(Findings& findings, const Request& request, const SeverityContext& context) {
  std::optional<Verdict> since_release;
  for (Finding& finding : findings) {
    if (!is_about_the_update(finding)) continue;
    const bool is_error = severity_of(finding, context) == Severity::error;
    if (!is_error && (!may_be_announced(finding) || request.released->crd == nullptr)) continue;
    if (request.released->crd != nullptr) {
      if (!since_release) since_release = verdict_since_release(request, context.options);
      if (!is_error) {
        require_released_deprecation(finding, *since_release, request.released->name);
        continue;
      }
      const auto is_its_match = [&](const Finding& other) { return may_be_same_break(finding, other); };
      if (std::ranges::any_of(since_release->findings, is_its_match)) continue;
    }
    finding.is_unreleased = true;
    finding.message += fmt::format(" (this breaks nothing of {})", printable(request.released->name));
    finding.fix = "Check that nobody runs a build from after that release.";
  }
}

}  // namespace crdgate
