#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/report/report.hpp"

namespace crdgate {

struct AuditedCrd {
  std::string name;
  /// Such as "Helm release cert-manager/cert-manager", if its labels say so.
  std::string installer;
  /// The CRD without its schemas. Empty if it could not be read.
  std::optional<Crd> outline;
  Verdict verdict;
  /// What could not be checked and why, one clause each.
  std::vector<std::string> unchecked;
};

struct ClusterAudit {
  AuditedCluster cluster;
  bool scanned_objects = false;
  /// In the order of their names.
  std::vector<AuditedCrd> crds;
};

/// The text report: a summary, what was not checked, and then each API group, worst first.
std::string audit_text(const ClusterAudit& audit, const ReportOptions& options, bool colour);

/// The text of `base_policy`, plus the exemptions that the audit's errors need.
std::string policy_exempting(const ClusterAudit& audit, const std::string& base_policy,
                             std::span<const InputError> unchecked);

}  // namespace crdgate
