#pragma once

#include <string>
#include <vector>

#include "validation/objects/validator.hpp"
#include "validation/suites/coverage.hpp"
#include "validation/suites/suite.hpp"

namespace crdgate {

struct TestOutcome {
  enum class Result { passed, failed, unchecked };

  Result result = Result::passed;
  /// Unless it passed: printable lines that say what was expected and what happened, or why it was not run.
  std::vector<std::string> lines;
  /// Set if the cause lies at another place than the test's start.
  Position position;
  /// It failed only since the refusal has other words, which may depend on the release.
  bool differs_in_wording = false;
  std::vector<SuiteRemark> warnings;
};

std::string_view name_of(TestOutcome::Result result);

/// Runs tests against one CRD, as the API server of one release would.
class SuiteRunner {
 public:
  /// The CRD must outlive this, and so must `coverage`, which may be null.
  SuiteRunner(const Crd& crd, Release release, RuleCoverage* coverage);

  TestOutcome run(const Suite& suite, const SuiteTest& test);

 private:
  class Run;

  const Crd& crd_;
  RuleCoverage* coverage_;
  WorkMeter meter_;
  Patterns patterns_{meter_};
  Validator validator_;
  /// Why the release refuses the CRD itself. Empty if it takes it.
  std::string crd_refusal_;
};

}  // namespace crdgate
