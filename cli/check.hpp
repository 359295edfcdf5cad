#pragma once

#include <string>
#include <vector>

#include "cli/judging.hpp"

namespace crdgate {

struct CheckOptions : JudgingOptions {
  std::vector<std::string> paths;
};

/// Judges each CRD as a create, and the custom resources beside them as samples.
ExitStatus run_check(const CheckOptions& options);

}  // namespace crdgate
