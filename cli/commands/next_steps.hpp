#pragma once

#include <string>
#include <vector>

#include "cli/report/results.hpp"

namespace crdgate {

/// Collects what to do about the errors of `diff --cluster`, as commands for the same cluster.
class NextSteps {
 public:
  /// `cluster_flags` is empty, or the `--kubeconfig` and `--context` that were given, each after a space.
  explicit NextSteps(std::string cluster_flags) : cluster_flags_(std::move(cluster_flags)) {}

  void add(const Verdict& verdict, const Request& request, const Policy& policy);

  /// In the order in which to take them. `backup` comes first, unless it has no command or no object is at
  /// risk.
  std::vector<NextStep> take(NextStep backup) &&;

 private:
  void add_repairs(const Verdict& verdict, const Crd& stored);

  std::string cluster_flags_;
  bool risks_objects_ = false;
  std::vector<NextStep> steps_;
};

}  // namespace crdgate
