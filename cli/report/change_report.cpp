#include "cli/report/change_report.hpp"

#include <unordered_map>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/plan.hpp"

namespace crdgate {
namespace {

bool says_more_than_its_change(const Finding& finding) {
  return finding.harmed_count > 0 || finding.is_incomplete || finding.is_suppressed ||
         finding.is_unreleased || finding.assumes_no_webhook || finding.change->risk == Risk::breaks_clients;
}

}  // namespace

std::vector<ReportedChange> reported_changes(const Results& results) {
  std::vector<ReportedChange> reported;
  if (!results.lists_changes) return reported;
  for (const Checked& checked : results.checked) {
    if (!checked.verdict.plan) continue;
    std::unordered_map<const Change*, const Finding*> findings;
    for (const Finding& finding : checked.verdict.findings) findings.emplace(finding.change, &finding);
    std::unordered_map<const Change*, const Suppression*> accepted;
    for (const Suppression& one : checked.verdict.suppressions) accepted.emplace(one.change, &one);
    for (const Change* change : checked.verdict.plan->changes()) {
      const auto judged = findings.find(change);
      const Finding* finding = judged != findings.end() ? judged->second : nullptr;
      // `invalid-at-other-version` only follows from other changes, so it is listed for the harm that it
      // does.
      if (change->rule == &changes::invalid_at_other_version && finding == nullptr) continue;
      reported.push_back(
          {checked.name, change,
           finding != nullptr && says_more_than_its_change(*finding) ? finding->message : change->describe(),
           finding != nullptr ? finding->severity : Severity::off,
           accepted.contains(change) ? accepted.at(change) : nullptr});
    }
  }
  return reported;
}

}  // namespace crdgate
