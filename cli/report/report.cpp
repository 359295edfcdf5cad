#include "cli/report/report.hpp"

#include <algorithm>
#include <cstdio>
#include <map>
#include <tuple>

#include "cli/report/excerpts.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/terminal.hpp"

namespace crdgate {
namespace {

/// Most serious first. Within a severity, a rule's findings stay together, in the order of the file.
void sort_for_report(Findings& findings) {
  std::map<const Rule*, Position> first_of_rule;
  for (const Finding& finding : findings) {
    Position& first = first_of_rule.try_emplace(finding.rule, finding.position).first->second;
    first = std::min(first, finding.position);
  }
  // Findings are costly to move, so their keys are sorted, and each finding moves once.
  std::vector<std::tuple<int, Position, std::string_view, Position, Finding*>> keys;
  keys.reserve(findings.size());
  for (Finding& finding : findings) {
    keys.emplace_back(-static_cast<int>(finding.severity), first_of_rule[finding.rule], finding.rule->id,
                      finding.position, &finding);
  }
  std::ranges::sort(keys);
  Findings sorted;
  sorted.reserve(findings.size());
  for (const auto& key : keys) sorted.push_back(std::move(*std::get<Finding*>(key)));
  findings = std::move(sorted);
}

}  // namespace

ExitStatus exit_status_of(const Results& results, const ReportOptions& options) {
  if (!results.input_errors.empty()) return ExitStatus::could_not_check;
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) {
      if (finding.severity >= options.fail_on) return ExitStatus::findings;
    }
  }
  return ExitStatus::success;
}

void print_input_errors(const Results& results, ReportFormat format) {
  // GitHub gets them as annotations, and would take a line that starts with a file's name for a command.
  if (format != ReportFormat::github)
    std::fputs(input_errors_text(results, supports_colour(stderr)).c_str(), stderr);
}

ExitStatus print_report(Results results, const ReportOptions& options) {
  const Severity lowest_shown = options.wants_info() ? Severity::info : Severity::warning;
  Excerpts excerpts(results.sources);
  for (Checked& checked : results.checked) {
    Findings& findings = checked.verdict.findings;
    std::erase_if(findings, [&](const Finding& finding) { return finding.severity < lowest_shown; });
    for (Finding& finding : findings) {
      if (finding.inside_value)
        finding.position = excerpts.inside_value(checked.file, finding.position, *finding.inside_value);
    }
    sort_for_report(findings);
  }

  print_input_errors(results, options.format);
  switch (options.format) {
    case ReportFormat::text: write_stdout(text_report(results, options, supports_colour(stdout))); break;
    case ReportFormat::json: print_json_report(results); break;
    case ReportFormat::sarif: write_stdout(sarif_report(results)); break;
    case ReportFormat::junit: write_stdout(junit_report(results, options)); break;
    case ReportFormat::github: write_stdout(github_report(results)); break;
    case ReportFormat::markdown: write_stdout(markdown_report(results, options)); break;
  }
  return exit_status_of(results, options);
}

}  // namespace crdgate
