#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/input/files.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/phrases.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

/// For content and attributes alike. XML 1.0 has no way to write most controls, nor U+FFFE and U+FFFF.
std::string xml_escaped(std::string_view text) {
  std::string xml;
  while (!text.empty()) {
    const std::string_view before = text;
    switch (take_code_point(text)) {
      case '&': xml += "&amp;"; break;
      case '<': xml += "&lt;"; break;
      case '>': xml += "&gt;"; break;
      case '"': xml += "&quot;"; break;
      case '\n': xml += "&#10;"; break;
      case 0xFFFE:
      case 0xFFFF: xml += "&#xFFFD;"; break;
      default: xml += printable(before.substr(0, before.size() - text.size()));
    }
  }
  return xml;
}

std::string junit_test_case(std::string_view name, std::string_view file, std::string_view content) {
  return fmt::format(R"(    <testcase name="{}" classname="{}">{}</testcase>)"
                     "\n",
                     xml_escaped(name), xml_escaped(file.empty() ? "crdgate" : file), content);
}

std::string junit_test_case(const InputError& error) {
  return junit_test_case(error.file.empty() ? "input" : format_location(error.file, error.position),
                         error.file, fmt::format(R"(<error message="{}"/>)", xml_escaped(error.cause)));
}

/// A test case for each CRD and sample, so that a CI system can track each across runs.
std::string junit_report(const Results& results, const ReportOptions& options) {
  std::string cases;
  std::size_t failures = 0;
  for (const Checked& checked : results.checked) {
    std::string failing;
    std::string passing;
    for (const Finding& finding : checked.verdict.findings) {
      std::string& part = finding.severity >= options.fail_on ? failing : passing;
      if (!checked.file.empty()) part += format_location(checked.file, finding.position) + ": ";
      part += fmt::format("{} [{}]: {}\n\n", name_of(finding.severity), finding.rule->id,
                          full_message_of(checked, finding));
    }
    for (const Suppression& suppression : checked.verdict.suppressions)
      passing += statement_of(suppression) + "\n";
    std::string content;
    if (!failing.empty()) {
      ++failures;
      const Finding& worst = checked.verdict.findings.front();
      content = fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", worst.rule->id,
                            xml_escaped(worst.message), xml_escaped(failing + checked.override_hint));
    }
    if (!passing.empty()) content += fmt::format("<system-out>{}</system-out>", xml_escaped(passing));
    cases += junit_test_case(checked.name, checked.file, content);
  }
  for (const InputError& input_error : results.input_errors) cases += junit_test_case(input_error);
  std::string advice;
  for (const std::string& note : results.notes) advice += note + "\n";
  for (const NextStep& step : results.steps)
    advice += fmt::format("{}\n{}\n", step.text, fmt::join(step.commands, "\n"));
  if (!advice.empty()) cases += fmt::format("    <system-out>{}</system-out>\n", xml_escaped(advice));
  return fmt::format(
      R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0}>
{1}  </testsuite>
</testsuites>
)",
      fmt::format(R"(name="crdgate" tests="{}" failures="{}" errors="{}")",
                  results.checked.size() + results.input_errors.size(), failures,
                  results.input_errors.size()),
      cases);
}

}  // namespace crdgate
