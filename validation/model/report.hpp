#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "validation/model/budget.hpp"
#include "validation/model/finding.hpp"

namespace crdgate {

struct Place {
  std::string field;
  Position position;
  std::string_view version;
};

/// Collects the findings about one CRD, within a bound on their memory.
class Report {
 public:
  Report(std::string_view crd, const Limits& limits);

  /// At the rule's default severity. Throws LimitExceeded past the bound.
  Finding& add(const Rule& rule, Place place, std::string message, std::string fix);

  Findings take() { return std::move(findings_); }

 private:
  std::string crd_;
  Allowance allowance_;
  Findings findings_;
};

}  // namespace crdgate
