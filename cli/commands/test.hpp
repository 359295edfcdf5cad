#pragma once

#include <string>
#include <vector>

#include "cli/commands/analysis.hpp"

namespace crdgate {

/// Of the shared flags, `kube_version` is not used, and of `report` only the format.
struct TestOptions : AnalysisFlags {
  std::vector<std::string> paths;
  std::vector<std::string> crd_paths;
  std::vector<Release> releases;
  bool coverage = false;
};

/// Runs the declarative tests of CRDs, with no cluster.
ExitStatus run_test(const TestOptions& options);

}  // namespace crdgate
