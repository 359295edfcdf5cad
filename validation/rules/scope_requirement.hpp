#pragma once

#include <string>
#include <vector>

namespace crdgate {

/// The scope that a policy demands of the CRDs in some API groups, whose names may hold `*`.
struct ScopeRequirement {
  std::vector<std::string> groups;
  std::string scope;
};

}  // namespace crdgate
