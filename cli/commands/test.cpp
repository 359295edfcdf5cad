#include "cli/commands/test.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/commands/suite_crds.hpp"
#include "cli/input/files.hpp"
#include "cli/report/test_results.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// One copy of a CRD, with what has been compiled for it.
struct TestedCrd {
  explicit TestedCrd(const CrdManifest& of) : manifest(of), coverage(of.crd) {}

  const CrdManifest& manifest;
  RuleCoverage coverage;
  std::map<Release, SuiteRunner> runners;
};

class TestSession {
 public:
  TestSession(const TestOptions& options, const Policy& policy, TestResults& results)
      : options_(options), results_(results) {
    for (const Release release : options.releases) {
      if (std::ranges::count(releases_, release) == 0) releases_.push_back(release);
    }
    guesses_release_ = releases_.empty() && !policy.kube_version;
    if (releases_.empty()) releases_ = {policy.kube_version.value_or(newest_release)};
    results_.inputs.note_unknown_release(std::ranges::max(releases_));
  }

  void run(const SuiteFile& file, SuiteCrds& crds) {
    const Suite& suite = file.suite;
    for (const SuiteRemark& error : suite.errors)
      results_.inputs.input_errors.push_back({file.file, error.position, error.message});
    for (const SuiteRemark& warning : suite.warnings) warnings_.insert({file.file, warning});
    if (suite.tests.empty()) return;
    try {
      for (const CrdManifest* copy : crds.of(file, results_.inputs.sources.at(file.file))) {
        for (const Release release : releases_) run_against(file, tested(*copy), release);
      }
    } catch (const NoSuiteCrd& error) {
      for (const Release release : releases_) leave_unchecked(file, release, error.what());
    }
  }

  void finish() {
    results_.warnings.assign(warnings_.begin(), warnings_.end());
    if (!options_.coverage) return;
    results_.rules = 0;
    for (const TestedCrd& crd : tested_) {
      for (RuleUse& use : crd.coverage.rules()) {
        ++*results_.rules;
        if (!use.has_passed || !use.has_refused)
          results_.uncovered.push_back({crd.manifest.file, crd.manifest.crd.name, std::move(use)});
      }
    }
  }

 private:
  TestedCrd& tested(const CrdManifest& manifest) {
    const auto known =
        std::ranges::find(tested_, &manifest, [](const TestedCrd& crd) { return &crd.manifest; });
    return known != tested_.end() ? *known : tested_.emplace_back(manifest);
  }

  SuiteRunner& runner_for(TestedCrd& crd, Release release) const {
    RuleCoverage* coverage = std::ranges::count(releases_, release) > 0 ? &crd.coverage : nullptr;
    return crd.runners.try_emplace(release, crd.manifest.crd, release, coverage).first->second;
  }

  void run_against(const SuiteFile& file, TestedCrd& crd, Release release) {
    SuiteRun& run = results_.runs.emplace_back(SuiteRun{file.file, crd.manifest.file, release});
    for (const SuiteTest& test : file.suite.tests) {
      TestOutcome outcome = runner_for(crd, release).run(file.suite, test);
      for (SuiteRemark& warning : outcome.warnings) warnings_.insert({file.file, std::move(warning)});
      if (outcome.differs_in_wording && guesses_release_) suggest_release(file.suite, test, crd, outcome);
      run.tests.push_back({test.name, test.position, std::move(outcome)});
    }
  }

  /// A suite does not say which release's words it expects.
  void suggest_release(const Suite& suite, const SuiteTest& test, TestedCrd& crd,
                       TestOutcome& outcome) const {
    for (Release release = newest_release.previous(); release.has(Feature::cel_rules);
         release = release.previous()) {
      if (runner_for(crd, release).run(suite, test).result != TestOutcome::Result::passed) continue;
      outcome.lines.push_back(fmt::format(
          "    note: it passes with --kube-version {}, which words the refusal differently", release.str()));
      return;
    }
  }

  void leave_unchecked(const SuiteFile& file, Release release, const std::string& cause) {
    SuiteRun& run = results_.runs.emplace_back(SuiteRun{file.file, "", release});
    for (const SuiteTest& test : file.suite.tests)
      run.tests.push_back({test.name, test.position, {TestOutcome::Result::unchecked, {cause}}});
  }

  const TestOptions& options_;
  TestResults& results_;
  std::vector<Release> releases_;
  bool guesses_release_ = false;
  std::deque<TestedCrd> tested_;
  std::set<SuiteWarning> warnings_;
};

}  // namespace

ExitStatus run_test(const TestOptions& options) {
  const Policy policy = load_policy(options.policy_file);
  const InputOptions input_options = options.input_options(policy);
  SuiteFiles files = read_suite_files(options.paths, input_options);
  TestResults results{
      .suites = files.suites.size(),
      .inputs = {.input_errors = std::move(files.errors), .sources = std::move(files.sources)}};
  if (files.suites.empty() && results.inputs.input_errors.empty() && !options.allow_empty) {
    results.inputs.input_errors.push_back(
        {.cause = fmt::format("no suite of tests in {}; a suite has the keys crdName and tests",
                              printable(list_some(options.paths, 5)))});
  }
  SuiteCrds crds(options.crd_paths, input_options, results.inputs);
  TestSession session(options, policy, results);
  for (const SuiteFile& file : files.suites) session.run(file, crds);
  session.finish();
  return print_test_report(results, options.report.format);
}

}  // namespace crdgate
