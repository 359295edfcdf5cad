#include "validation/verdict/severity.hpp"

#include <algorithm>

#include "validation/rules/not_checked.hpp"
#include "validation/rules/rule_groups.hpp"
#include "validation/verdict/old_faults.hpp"

namespace crdgate {
namespace {

/// The table in docs/upgrades.md.
bool blocks(const Evidence& evidence, const AnalysisOptions& options) {
  if (evidence.found == HarmLevel::serious) return true;
  // An unfinished scan is no verdict: see `Verdict::awaits_scan`.
  const bool has_gap =
      evidence.scan != ListStatus::Outcome::complete && evidence.scan != ListStatus::Outcome::unfinished;
  if (!has_gap || evidence.possible != HarmLevel::serious) return false;
  // `unverified` is about objects that could not be read, and an author's check has none to read.
  if (options.is_schema_only() && evidence.risk != Risk::loses_objects) return true;
  return options.policy.unverified == Policy::Unverified::deny;
}

Severity default_severity(const Finding& finding, const AnalysisOptions& options) {
  if (finding.evidence) return blocks(*finding.evidence, options) ? Severity::error : Severity::warning;
  // In CI, an old fault would fail every later change of the CRD under `--fail-on warning`.
  if (finding.rule == &old_faults && options.is_manifest()) return Severity::info;
  const auto named = std::max(options.cluster, options.target ? options.target : options.policy.kube_version);
  if (finding.rule == &bound_outside_format && named && named->has(Feature::number_ranges))
    return Severity::error;
  return finding.rule->severity;
}

/// An API server that is newer than crdgate has accepted the CRD. That says nothing of a policy's older
/// release.
bool server_knows_better(const Finding& finding, const AnalysisOptions& options) {
  return !options.is_manifest() && options.cluster > newest_release &&
         finding.rule->category == Category::invalid &&
         std::ranges::count(release_rules.rules, finding.rule) == 0;
}

}  // namespace

Severity severity_of(const Finding& finding, const SeverityContext& context) {
  const AnalysisOptions& options = context.options;
  const Severity by_default = default_severity(finding, options);
  const auto chosen = options.policy.rules.find(finding.rule->id);
  Severity severity = chosen != options.policy.rules.end() ? chosen->second : by_default;

  if (server_knows_better(finding, options)) severity = std::min(severity, Severity::warning);
  // Such an update may be the one that removes a finalizer. A manifest can still have metadata that kubectl
  // or the API server refuses.
  if (context.spec_unchanged && !(options.is_manifest() && by_default == Severity::error)) {
    severity = std::min(severity, Severity::warning);
  }
  if (finding.is_unreleased) severity = std::min(severity, Severity::warning);
  if (finding.is_suppressed) severity = std::min(severity, Severity::info);
  return finding.rule == &not_checked ? std::max(severity, Severity::warning) : severity;
}

void assign_severities(Findings& findings, const SeverityContext& context) {
  for (Finding& finding : findings) finding.severity = severity_of(finding, context);
}

}  // namespace crdgate
