#pragma once

#include <optional>
#include <string>

#include "cli/input/manifests.hpp"
#include "cli/report/report.hpp"
#include "system/timestamp.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// The flags that `check` and `diff` share.
struct AnalysisFlags {
  AnalysisOptions analysis_options(const Policy& policy) const {
    return {
        .policy = policy, .target = kube_version, .wants_info = report.wants_info(), .now = current_time()};
  }
  std::optional<Release> target(const Policy& policy) const {
    return kube_version ? kube_version : policy.kube_version;
  }
  InputOptions input_options(const Policy& policy) const;

  std::string policy_file;
  std::optional<Release> kube_version;
  std::vector<std::string> excludes;
  RenderOptions render;
  bool allow_empty = false;
  bool emit_policy = false;
  ReportOptions report;
};

/// The create of a manifest's CRD, or the update to it from `stored`.
Request request_for(const CrdManifest& manifest, const Crd* stored = nullptr);

/// Reports each CRD that another document hides for lack of a `---`.
void add_hidden_crds(const Manifests& manifests, const AnalysisOptions& analysis_options, Results& results);

/// Analyzes a request from `file`, and adds and returns its entry. `of_inputs` is what the command has found
/// by looking at all its inputs together. If a limit is exceeded, adds an input error and returns null.
Checked* add_verdict(Request request, const std::string& file, AnalysisOptions analysis_options,
                     Results& results, Findings of_inputs = {});

}  // namespace crdgate
