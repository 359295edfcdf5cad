#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/report/report.hpp"

namespace crdgate {

struct AuditOptions {
  std::string kubeconfig;
  std::string context;
  std::string policy_file;
  /// Both may hold `*`. A CRD is audited if it matches either, or if both are empty.
  std::vector<std::string> names;
  std::vector<std::string> groups;
  std::optional<Release> kube_version;
  bool scan_objects = false;
  bool emit_policy = false;
  ReportOptions report;
};

/// Reports on the CRDs that a cluster holds, changing nothing.
ExitStatus run_audit(const AuditOptions& options);

}  // namespace crdgate
