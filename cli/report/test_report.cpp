#include <algorithm>
#include <cstdio>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/json_writer.hpp"
#include "cli/report/terminal.hpp"
#include "cli/report/test_results.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using TestVerdict = TestOutcome::Result;

Position position_of(const UncoveredRule& rule) {
  return rule.use.rule->source["rule"].position();
}

/// How many tests right after the first were not run for the same cause, as when the CRD is missing.
std::size_t tests_stopped_alike(std::span<const TestResult> tests) {
  const auto is_alike = [&](const TestResult& test) {
    return test.outcome.result == TestVerdict::unchecked && test.outcome.position.line == 0 &&
           test.outcome.lines == tests.front().outcome.lines;
  };
  return is_alike(tests.front()) ? std::ranges::find_if_not(tests, is_alike) - tests.begin() - 1 : 0;
}

std::string tests_as_text(const TestResults& results, Paint paint) {
  std::string text;
  const auto heading = [&](std::string_view file, Position position, Severity severity,
                           std::string_view label, std::string_view message) {
    text += fmt::format("{} {} {}\n", paint(bold, format_location(file, position) + ":"),
                        paint(style_of(severity), fmt::format("{}:", label)), message);
  };
  for (const SuiteRun& run : results.runs) {
    for (auto test = run.tests.begin(); test != run.tests.end(); ++test) {
      if (test->outcome.result == TestVerdict::passed) continue;
      const std::size_t others = tests_stopped_alike({test, run.tests.end()});
      heading(run.file, test->fault_position(), Severity::error, name_of(test->outcome.result),
              fmt::format("{}{} {}", printable(test->name),
                          others > 0 ? fmt::format(", and {} after it", count_of(others, "test")) : "",
                          paint(faint, fmt::format("[{}]", run.setting()))));
      for (const std::string& line : test->outcome.lines) text += fmt::format("    {}\n", line);
      text += '\n';
      test += static_cast<std::ptrdiff_t>(others);
    }
  }
  // Tests are often copies of each other, and so are their mistakes.
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> repeats;
  for (const auto& [file, remark] : results.warnings) ++repeats[{file, remark.message}];
  for (const auto& [file, remark] : results.warnings) {
    const std::size_t count = std::exchange(repeats[{file, remark.message}], 0);
    if (count == 0) continue;
    heading(file, remark.position, Severity::warning, "warning",
            count == 1
                ? remark.message
                : fmt::format("{} (here and in {})", remark.message, count_of(count - 1, "later place")));
  }
  for (const UncoveredRule& rule : results.uncovered)
    heading(rule.file, position_of(rule), Severity::info, "coverage", rule.message());
  if (!results.warnings.empty() || !results.uncovered.empty()) text += '\n';
  for (const SuiteRun& run : results.runs) {
    text += fmt::format("{}: {} of {} passed, {}\n", printable(run.file), run.count(TestVerdict::passed),
                        run.tests.size(), run.setting());
  }
  if (results.rules) text += results.coverage_summary() + '\n';
  if (results.suites > 0 || results.inputs.input_errors.empty())
    text += paint(bold, results.summary()) + '\n';
  return text;
}

void write_place(JsonWriter& json, std::string_view file, Position position) {
  json.member("file", file);
  json.member("line", position.line);
}

void write_remark(JsonWriter& json, std::string_view file, Position position, std::string_view message) {
  json.begin_object();
  write_place(json, file, position);
  json.member("message", message);
  json.end_object();
}

void write_coverage(JsonWriter& json, const TestResults& results) {
  json.begin_object("coverage");
  for (const auto& [key, seen] :
       {std::pair("neverPassed", &RuleUse::has_passed), {"neverRefused", &RuleUse::has_refused}}) {
    json.begin_list(key);
    for (const UncoveredRule& rule : results.uncovered) {
      if (rule.use.*seen) continue;
      json.begin_object();
      json.member("crd", rule.crd);
      json.member("field", rule.use.field);
      write_place(json, rule.file, position_of(rule));
      json.member("rule", rule.use.rule->rule);
      json.member("version", rule.use.version);
      json.end_object();
    }
    json.end_list();
  }
  json.member("rules", static_cast<std::uint32_t>(*results.rules));
  json.end_object();
}

void print_tests_as_json(const TestResults& results) {
  JsonWriter json;
  json.begin_object();
  if (results.rules) write_coverage(json, results);
  json.begin_list("tests");
  for (const SuiteRun& run : results.runs) {
    for (const TestResult& test : run.tests) {
      json.begin_object();
      json.member("crdFile", run.crd_file);
      write_place(json, run.file, test.position);
      json.member("kubeVersion", run.release.str());
      json.member("message", test.message());
      json.member("name", test.name);
      json.member("result", name_of(test.outcome.result));
      json.end_object();
    }
  }
  json.end_list();
  json.begin_list("unchecked");
  for (const InputError& error : results.inputs.input_errors)
    write_remark(json, error.file, error.position, error.cause);
  json.end_list();
  json.begin_list("warnings");
  for (const auto& [file, remark] : results.warnings)
    write_remark(json, file, remark.position, remark.message);
  json.end_list();
  json.end_object();
}

std::string junit_suite(std::string_view name, std::size_t tests, std::size_t failures, std::size_t errors,
                        std::string_view content) {
  return fmt::format(
      "  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"{}\">\n{}  </testsuite>\n",
      xml_escaped(name), tests, failures, errors, content);
}

std::string junit_suite_of(const SuiteRun& run) {
  const std::string name = fmt::format("{} {}", run.file, run.setting());
  std::string cases;
  for (const TestResult& test : run.tests) {
    std::string content;
    if (test.outcome.result != TestVerdict::passed) {
      content = fmt::format(
          R"(<{0} message="{1}">{2}</{0}>)", test.outcome.result == TestVerdict::failed ? "failure" : "error",
          xml_escaped(test.outcome.lines.front()),
          xml_escaped(format_location(run.file, test.fault_position()) + '\n' + test.message()));
    }
    cases += junit_test_case(test.name, name, content);
  }
  return junit_suite(name, run.tests.size(), run.count(TestVerdict::failed),
                     run.count(TestVerdict::unchecked), cases);
}

std::string tests_as_junit(const TestResults& results) {
  std::string suites;
  for (const SuiteRun& run : results.runs) suites += junit_suite_of(run);

  const std::vector<InputError>& errors = results.inputs.input_errors;
  std::string rest;
  for (const InputError& error : errors) rest += junit_test_case(error);
  std::string remarks;
  for (const auto& [file, remark] : results.warnings)
    remarks += fmt::format("{}: warning: {}\n", format_location(file, remark.position), remark.message);
  for (const UncoveredRule& rule : results.uncovered)
    remarks += fmt::format("{}: {}\n", format_location(rule.file, position_of(rule)), rule.message());
  if (results.rules) remarks += results.coverage_summary();
  if (!remarks.empty()) rest += fmt::format("    <system-out>{}</system-out>\n", xml_escaped(remarks));
  if (!rest.empty()) suites += junit_suite("crdgate", errors.size(), 0, errors.size(), rest);

  const std::size_t failures = results.count(TestVerdict::failed);
  const std::size_t not_run = results.count(TestVerdict::unchecked) + errors.size();
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="crdgate" tests="{}" failures="{}" errors="{}">
{}</testsuites>
)",
                     results.count(TestVerdict::passed) + failures + not_run, failures, not_run, suites);
}

std::string tests_for_github(const TestResults& results) {
  const auto path_of = [](std::string_view label) { return label == standard_input_name ? "" : label; };
  std::string report;
  for (const InputError& error : results.inputs.input_errors)
    report += github_annotation(Severity::error, path_of(error.file), error.position,
                                "crdgate could not test", error.cause);
  for (const SuiteRun& run : results.runs) {
    for (const TestResult& test : run.tests) {
      if (test.outcome.result == TestVerdict::passed) continue;
      report += github_annotation(
          Severity::error, path_of(run.file), test.fault_position(), printable(test.name),
          fmt::format("{}, {}\n{}", name_of(test.outcome.result), run.setting(), test.message()));
    }
  }
  for (const auto& [file, remark] : results.warnings)
    report +=
        github_annotation(Severity::warning, path_of(file), remark.position, "crdgate test", remark.message);
  for (const UncoveredRule& rule : results.uncovered)
    report +=
        github_annotation(Severity::info, path_of(rule.file), position_of(rule), "coverage", rule.message());
  if (results.rules) report += results.coverage_summary() + '\n';
  return report + results.summary() + '\n';
}

}  // namespace

ExitStatus print_test_report(const TestResults& results, ReportFormat format) {
  print_input_errors(results.inputs, format);
  for (const std::string& note : results.inputs.notes) fmt::print(stderr, "crdgate: note: {}\n", note);
  switch (format) {
    case ReportFormat::json: print_tests_as_json(results); break;
    case ReportFormat::junit: write_stdout(tests_as_junit(results)); break;
    case ReportFormat::github: write_stdout(tests_for_github(results)); break;
    default: write_stdout(tests_as_text(results, {supports_colour(stdout)}));
  }
  if (!results.inputs.input_errors.empty() || results.count(TestVerdict::unchecked) > 0)
    return ExitStatus::could_not_check;
  return results.count(TestVerdict::failed) > 0 ? ExitStatus::findings : ExitStatus::success;
}

}  // namespace crdgate
