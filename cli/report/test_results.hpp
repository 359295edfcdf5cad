#pragma once

#include <string>
#include <vector>

#include "cli/report/report.hpp"
#include "validation/suites/runner.hpp"

namespace crdgate {

struct TestResult {
  /// The outcome's lines, joined.
  std::string message() const;
  /// Where its failure lies.
  Position fault_position() const { return outcome.position.line != 0 ? outcome.position : position; }

  std::string name;
  Position position;
  TestOutcome outcome;
};

/// The tests of one suite, against one copy of its CRD, on one release.
struct SuiteRun {
  std::size_t count(TestOutcome::Result result) const;
  /// "with crds/backup.yaml on 1.32".
  std::string setting() const;

  /// The labels of the sources. `crd_file` is empty if the CRD was not found.
  std::string file;
  std::string crd_file;
  Release release;
  std::vector<TestResult> tests;
};

struct SuiteWarning {
  std::string file;
  SuiteRemark remark;

  auto operator<=>(const SuiteWarning&) const = default;
};

/// A CEL rule that no test has seen refuse, or none has seen pass.
struct UncoveredRule {
  /// "no test has seen this rule refuse: TEXT".
  std::string message() const;

  std::string file;
  std::string_view crd;
  RuleUse use;
};

/// Everything that `crdgate test` found, for any format to print.
struct TestResults {
  std::size_t count(TestOutcome::Result result) const;
  /// "12 passed, 1 failed, in 2 suites."
  std::string summary() const;
  std::string coverage_summary() const;

  std::size_t suites = 0;
  std::vector<SuiteRun> runs;
  std::vector<SuiteWarning> warnings;
  /// With `--coverage`, how many rules the tested CRDs have.
  std::optional<std::size_t> rules;
  std::vector<UncoveredRule> uncovered;
  /// Only its sources, its notes and its input errors are used.
  Results inputs;
};

/// Prints the report to standard output and the input errors to standard error, and returns the exit status.
/// The format is text, JSON, JUnit or GitHub.
ExitStatus print_test_report(const TestResults& results, ReportFormat format);

}  // namespace crdgate
