#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/document/yaml.hpp"

namespace crdgate {

// A suite of declarative tests, in the format of github.com/openshift/api: see docs/suites.md.

/// One printable line about a place in a suite's file.
struct SuiteRemark {
  Position position;
  std::string message;

  auto operator<=>(const SuiteRemark&) const = default;
};

struct SuiteTest {
  std::string name;
  Position position;
  /// Why it cannot be run, if it is malformed. The other members are then incomplete.
  std::optional<SuiteRemark> fault;

  /// JSON Patch operations, for the CRD under which `initial` is written.
  std::vector<Value> crd_patches;
  Value initial;
  /// Set in an `onUpdate` test.
  std::optional<Value> updated;
  /// `resourceName` and `useGenerateName`, which some projects have added to the format.
  std::string resource_name;
  bool name_is_prefix = false;

  std::optional<Value> expected;
  std::string expected_error;
  std::string expected_status_error;
};

struct Suite {
  /// One of these is set, unless there is an error. `crd_path` starts at the suite's folder.
  std::string crd_name;
  std::string crd_path;
  /// May be empty.
  std::string version;
  std::vector<std::string> feature_gates;
  /// Those of `onCreate`, and then those of `onUpdate`.
  std::vector<SuiteTest> tests;
  /// What is wrong outside the tests. It need not keep them from running.
  std::vector<SuiteRemark> errors;
  std::vector<SuiteRemark> warnings;
};

/// Whether a file with this text can hold a suite. It is much quicker than parsing.
bool may_hold_suite(std::string_view text);

/// Whether a document is meant as a suite, even if some of its keys are misspelt.
bool is_suite(const Value& document);

/// Takes any document. What is wrong with it goes to `errors`, or to a test's `fault`.
Suite read_suite(const Document& document);

}  // namespace crdgate
