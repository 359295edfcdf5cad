#include "cli/report/phrases.hpp"

#include <map>

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {

std::string subject_of(const Checked& checked, const Finding& finding) {
  std::string subject = checked.name.empty() ? "a CRD with no name" : checked.name;
  if (!checked.is_sample && !finding.version.empty()) subject.append(" ").append(finding.version);
  if (!finding.field.empty()) subject.append(" ").append(finding.field == "." ? "(root)" : finding.field);
  return printable(subject);
}

std::string full_message_of(const Checked& checked, const Finding& finding) {
  std::string text = fmt::format("{}\nIn: {}", finding.message, subject_of(checked, finding));
  if (!finding.fix.empty()) text.append("\nFix: ").append(finding.fix);
  return text;
}

std::string summary_of(const Results& results) {
  std::map<Severity, std::size_t> counts;
  std::size_t samples = 0;
  for (const Checked& checked : results.checked) {
    samples += checked.is_sample ? 1 : 0;
    for (const Finding& finding : checked.verdict.findings) ++counts[finding.severity];
  }
  std::vector<std::string> found;
  if (counts.contains(Severity::error)) found.push_back(count_of(counts[Severity::error], "error"));
  if (counts.contains(Severity::warning)) found.push_back(count_of(counts[Severity::warning], "warning"));
  if (counts.contains(Severity::info)) found.push_back(count_of(counts[Severity::info], "info finding"));
  const std::size_t crds = results.checked.size() - samples;
  const bool counts_resources = results.resources && results.resources->has_schema_source;
  std::vector<std::string> subjects;
  if (crds > 0 || !counts_resources) subjects.push_back(count_of(crds, "CRD"));
  if (counts_resources) {
    subjects.push_back(count_of(results.resources->checked, "resource"));
    if (results.resources->updates > 0)
      subjects.back() += fmt::format(" ({})", count_of(results.resources->updates, "update"));
  } else if (samples > 0) {
    subjects.push_back(count_of(samples, "sample object"));
  }
  std::string summary =
      fmt::format("{} in {}", found.empty() ? "No findings" : join_in_words(found), join_in_words(subjects));
  if (!results.input_errors.empty()) summary += ", but not everything could be checked";
  return summary + ".";
}

}  // namespace crdgate
