#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/report/formats.hpp"
#include "cli/report/phrases.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) {
      result += fmt::format("%{:02X}", c);
    } else {
      result += c;
    }
  }
  return result;
}

}  // namespace

std::string github_annotation(Severity severity, std::string_view path, Position position,
                              std::string_view title, std::string_view message) {
  constexpr std::string_view in_message = "%\r\n";
  constexpr std::string_view in_property = "%\r\n:,";
  std::string location;
  if (!path.empty()) {
    location = fmt::format("file={},", escaped(printable(path), in_property));
    if (position.line != 0) location += fmt::format("line={},col={},", position.line, position.column);
  }
  return fmt::format("::{} {}title={}::{}\n", severity == Severity::info ? "notice" : name_of(severity),
                     location, escaped(title, in_property), escaped(message, in_message));
}

std::string github_report(const Results& results) {
  std::string report;
  for (const InputError& input_error : results.input_errors) {
    report += github_annotation(Severity::error, results.path_of(input_error.file), input_error.position,
                                "crdgate could not check", input_error.cause);
  }
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) {
      report += github_annotation(finding.severity, results.path_of(checked.file), finding.position,
                                  finding.rule->id, full_message_of(checked, finding));
    }
    for (const Suppression& suppression : checked.verdict.suppressions)
      report += github_annotation(Severity::info, {}, {}, checked.name, statement_of(suppression));
    if (!checked.override_hint.empty()) {
      report += github_annotation(Severity::info, {}, {}, checked.name, checked.override_hint);
    }
  }
  for (const std::string& note : results.notes)
    report += github_annotation(Severity::info, {}, {}, "crdgate", note);
  for (const NextStep& step : results.steps) {
    report += github_annotation(Severity::info, {}, {}, step.crd.empty() ? "crdgate" : step.crd,
                                fmt::format("{}\n{}", step.text, fmt::join(step.commands, "\n")));
  }
  return report + summary_of(results) + "\n";
}

}  // namespace crdgate
