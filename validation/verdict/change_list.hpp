#pragma once

#include <vector>

#include "validation/changes/api_change.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// Everything that a request changes for the API's users, harmful or not, whatever the policy. The verdict
/// adds severities and what is known of the objects. Throws LimitExceeded.
std::vector<ApiChange> list_changes(const Request& request, const Verdict& verdict);

}  // namespace crdgate
