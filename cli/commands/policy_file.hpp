#pragma once

#include <string>

#include "cli/commands/analysis.hpp"

namespace crdgate {

/// The file of `--policy`, read once, since it may be a pipe.
struct PolicyFile {
  /// An empty path gives the default policy. Throws FileError.
  explicit PolicyFile(std::string from);

  std::string path;
  std::string text;
  Policy policy;
};

/// Prints the report, with notes on the policy's idle exemptions. With `--emit-policy`, prints a policy
/// instead.
ExitStatus report_or_emit_policy(Results results, const AnalysisFlags& flags, const PolicyFile& file);

}  // namespace crdgate
