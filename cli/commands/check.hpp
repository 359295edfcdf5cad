#pragma once

#include <string>
#include <vector>

#include "cli/commands/analysis.hpp"

namespace crdgate {

struct CheckOptions : AnalysisFlags {
  std::vector<std::string> paths;
  /// CRDs that serve as schemas only: those in files, or else a cluster's.
  std::vector<std::string> crd_paths;
  bool reads_cluster = false;
  std::string kubeconfig;
  std::string context;
  std::string namespace_name;
};

/// Analyzes each CRD as a create, and each custom resource as a write to its CRD.
ExitStatus run_check(const CheckOptions& options);

}  // namespace crdgate
