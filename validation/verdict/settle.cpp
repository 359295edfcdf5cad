#include "validation/verdict/settle.hpp"

#include <algorithm>

#include "validation/document/text.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/verdict/suppressions.hpp"

namespace crdgate {

Verdict settle(Findings findings, const Request& request, const SeverityContext& context) {
  const AnalysisOptions& options = context.options;
  assign_severities(findings, context);
  const bool has_crd = request.proposed != nullptr || request.stored != nullptr;
  Verdict verdict{.suppressions = suppress(findings, request, options),
                  .crd = has_crd ? printable(request.crd().name) : "",
                  .time = options.now};
  if (!verdict.suppressions.empty()) assign_severities(findings, context);
  for (Finding& finding : findings)
    finding.is_incomplete = finding.is_incomplete || finding.rule == &not_checked;
  const Severity least = options.wants_info ? Severity::info : Severity::warning;
  std::erase_if(findings, [&](const Finding& finding) { return finding.severity < least; });
  // A stable sort copies the list, and the longest lists repeat one fault, so they are sorted already.
  const auto rank = [](const Finding& f) { return std::pair(f.severity, f.harmed_count > 0); };
  if (!std::ranges::is_sorted(findings, std::greater(), rank)) {
    std::ranges::stable_sort(findings, std::greater(), rank);
  }
  verdict.findings = std::move(findings);
  return verdict;
}

}  // namespace crdgate
