#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/report/results.hpp"
#include "validation/changes/change.hpp"

namespace crdgate {

/// One line of the change report.
struct ReportedChange {
  std::string_view crd;
  const Change* change;
  /// With what is known of the objects, where a finding tells of them.
  std::string text;
  /// `off` if no finding judges the change.
  Severity severity;
  /// What has accepted the change. May be null.
  const Suppression* acceptance;
};

/// Everything that changes for the APIs' users, harmful or not, whatever the policy. It points into
/// `results`.
std::vector<ReportedChange> reported_changes(const Results& results);

}  // namespace crdgate
