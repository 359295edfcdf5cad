#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/report/results.hpp"

namespace crdgate {

/// The text of `base_policy`, with more exemptions and excluded paths, and a comment for each input error.
std::string extended_policy(const std::string& base_policy, std::span<const Exemption> exemptions,
                            std::span<const std::string> excludes, std::span<const InputError> unchecked);

/// A policy under which none of the findings from `least` up counts, and any other still does. A change is
/// accepted by its fingerprint.
std::string baseline_policy(const Results& results, Severity least, const std::string& base_policy,
                            std::span<const std::string> excludes);

}  // namespace crdgate
