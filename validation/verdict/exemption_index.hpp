#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validation/model/finding.hpp"

namespace crdgate {

struct Exemption;

/// Narrows down the exemptions to try on a finding. An emitted policy has one for each, so trying all would
/// be quadratic.
class ExemptionIndex {
 public:
  ExemptionIndex() = default;
  explicit ExemptionIndex(std::span<const Exemption> exemptions);

  /// In ascending order, the places of those that may apply to a finding in this file.
  std::vector<std::size_t> candidates(const Finding& finding, std::string_view file) const;

 private:
  /// By a fingerprint, a path or a CRD's name that the exemption asks for, or else by "".
  std::multimap<std::string, std::size_t, std::less<>> places_;
};

}  // namespace crdgate
