#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string>

#include "cli/commands/copies.hpp"
#include "cli/input/nearby_crds.hpp"
#include "cli/input/suite_files.hpp"
#include "cli/report/results.hpp"

namespace crdgate {

/// `what()` is one printable line that says why a suite has no CRD to run against.
class NoSuiteCrd : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Chooses the CRDs of suites: from `--crds`, or else from near each suite.
class SuiteCrds {
 public:
  /// What cannot be read in `paths` goes to `inputs`.
  SuiteCrds(std::span<const std::string> paths, const InputOptions& options, Results& inputs);

  /// The copies to run the suite against, which all differ. They live as long as this does. Throws
  /// NoSuiteCrd.
  Copies of(const SuiteFile& file, const SourceFile& source);

 private:
  Copies among_given(const Suite& suite) const;
  Copies near(const Suite& suite, const SourceFile& source);

  std::optional<Manifests> given_;
  NearbyCrds nearby_;
};

}  // namespace crdgate
