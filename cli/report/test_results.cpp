#include "cli/report/test_results.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate {

std::string TestResult::message() const {
  return fmt::to_string(fmt::join(outcome.lines, "\n"));
}

std::size_t SuiteRun::count(TestOutcome::Result result) const {
  return std::ranges::count(tests, result, [](const TestResult& test) { return test.outcome.result; });
}

std::string SuiteRun::setting() const {
  return fmt::format("with {} on {}", crd_file.empty() ? "no CRD" : printable(crd_file), release.str());
}

std::string UncoveredRule::message() const {
  return fmt::format("no test has seen this rule of {} in {} {}: {}",
                     use.field == "." ? "the root" : use.field, printable(use.version),
                     use.has_refused  ? "pass"
                     : use.has_passed ? "refuse"
                                      : "pass or refuse",
                     printable(shorten(on_one_line(use.rule->rule), shown_length::phrase)));
}

std::size_t TestResults::count(TestOutcome::Result result) const {
  std::size_t total = 0;
  for (const SuiteRun& run : runs) total += run.count(result);
  return total;
}

std::string TestResults::summary() const {
  using enum TestOutcome::Result;
  if (suites == 0) return "No suite of tests was found.";
  std::vector<std::string> parts{count_of(count(passed), "test") + " passed"};
  if (count(failed) > 0) parts.push_back(fmt::format("{} failed", count(failed)));
  if (count(unchecked) > 0) parts.push_back(fmt::format("{} could not be run", count(unchecked)));
  return fmt::format("{} in {}{}.", join_in_words(parts), count_of(suites, "suite"),
                     inputs.input_errors.empty() ? "" : ", but the inputs have errors");
}

std::string TestResults::coverage_summary() const {
  const auto seen = [&](bool RuleUse::* what) {
    return *rules -
           std::ranges::count(uncovered, false, [&](const UncoveredRule& one) { return one.use.*what; });
  };
  return fmt::format("Of {}, the tests have seen {} refuse and {} pass.", count_of(*rules, "CEL rule"),
                     seen(&RuleUse::has_refused), seen(&RuleUse::has_passed));
}

}  // namespace crdgate
