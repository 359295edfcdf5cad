#pragma once

#include <string>
#include <vector>

#include "cli/commands/analysis.hpp"

namespace crdgate {

struct DiffOptions : AnalysisFlags {
  /// OLD and NEW, or with a base revision, any number.
  std::vector<std::string> paths;
  std::string base;
  std::string head;
  /// The revision of the last release. A change that breaks nothing of it is no error.
  std::string released;
  /// Files that hold all the stored objects. With none, any risky change is an error.
  std::vector<std::string> object_paths;
};

/// Analyzes the updates, creates and deletions that lead from one set of CRDs to another.
ExitStatus run_diff(const DiffOptions& options);

}  // namespace crdgate
