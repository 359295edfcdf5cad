#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "validation/document/work_meter.hpp"
#include "validation/document/yaml.hpp"
#include "validation/model/crd.hpp"
#include "validation/model/finding.hpp"
#include "validation/model/release.hpp"
#include "validation/model/sources.hpp"
#include "validation/verdict/policy.hpp"

namespace crdgate {

struct Plan;
struct ScanResult;

/// What the command line knows of the files that a request was read from.
struct ManifestOrigin {
  /// The proposed CRD's, for exemptions.
  std::string file;
  /// What reading each CRD's file turned up.
  std::span<const YamlWarning> yaml_warnings;
  std::span<const YamlWarning> stored_yaml_warnings;
  /// The stored CRD is a part of the Helm release that is being upgraded.
  bool stored_is_in_release = false;
  /// The proposed CRD, or the one that is deleted, comes from a chart's `crds/` folder.
  bool is_in_crds_folder = false;
  /// The Kustomize patch that gives the proposed CRD a conversion webhook, if one was seen and not applied.
  std::string_view conversion_patch;
};

/// What users have of a CRD whose later commits are compared.
struct LastRelease {
  /// Such as "v1.2.0".
  std::string_view name;
  /// Null if the release does not have the CRD.
  const Crd* crd = nullptr;
};

/// A create has only `proposed`, a deletion only `stored`, and an update both.
struct Request {
  const Crd& crd() const { return proposed != nullptr ? *proposed : *stored; }

  const Crd* stored = nullptr;
  const Crd* proposed = nullptr;
  std::string user;
  std::vector<std::string> groups;
  /// The client spoke v1beta1, whose rules are looser, and the API server has converted its request to v1.
  bool converted_from_v1beta1 = false;
  ManifestOrigin origin;
  /// With it, a change that breaks nothing of that release is no error.
  std::optional<LastRelease> released;
};

/// Everything that a verdict depends on, besides the request.
struct AnalysisOptions {
  /// A manifest has yet to pass kubectl and the API server. What the webhook gets, or a cluster holds, has
  /// passed.
  enum class Origin { manifest, api_server };

  bool is_manifest() const { return origin == Origin::manifest; }
  /// An API author's check, which knows of no objects: any change that could harm one is an error.
  bool is_schema_only() const { return is_manifest() && objects == nullptr; }
  /// The release by whose behaviour a stored object is called harmed.
  Release release_of_objects() const;

  const Policy& policy;
  Origin origin = Origin::manifest;
  /// The release of the cluster at hand, if there is one and it has said.
  std::optional<Release> cluster;
  /// `--kube-version`, which overrides the policy's.
  std::optional<Release> target;
  /// In the webhook, having none counts as not being allowed to read.
  ObjectSource* objects = nullptr;
  /// With none, conflicts with other CRDs are not looked for.
  CrdIndex* installed = nullptr;
  /// Whether to look for what is only `info`.
  bool wants_info = true;
  /// Whether the plan has the harmless changes too, for a change report.
  bool lists_all_changes = false;
  /// The core has no clock. With no time given, a waiver that has an end counts as ended.
  std::optional<std::chrono::sys_seconds> now;
  /// How many harmed objects a finding names.
  std::size_t objects_named = std::numeric_limits<std::size_t>::max();
  /// Past one, a scan of stored objects ends as partial; other work throws LimitExceeded.
  Limits limits;
};

/// A finding that a waiver or an exemption let through.
struct Suppression {
  enum class Kind { waiver, exemption };

  Kind kind;
  const Rule* rule;
  std::string field;
  /// The annotation's entry, or the exemption's reason.
  std::string reason;
  /// For an error that was waived: its place and message. Else empty.
  std::string given_up;
  /// As in the finding. The change lives as long as the plan of the verdict that first held this.
  const Change* change = nullptr;
  std::string fingerprint;
  /// For an exemption, its index in the policy.
  std::size_t exemption = 0;
};

struct Verdict {
  /// Most serious first.
  Findings findings;
  std::vector<Suppression> suppressions;
  /// The CRD's name, made printable.
  std::string crd;
  /// Owns the changes that the findings refer to. Null for a verdict on anything but a request.
  std::shared_ptr<const Plan> plan;
  /// `AnalysisOptions::now`, from which a printed waiver's end is counted.
  std::optional<std::chrono::sys_seconds> time;

  bool denies() const;
  /// Whether a scan that is still running can add to the findings.
  bool awaits_scan() const;
};

/// All of a verdict that needs no scan of the stored objects.
struct Prepared {
  /// What the request points at must outlive this.
  Request request;
  /// Never null. The caller runs its scans.
  std::shared_ptr<const Plan> plan;
  /// What is wrong with the proposed CRD in itself.
  Findings faults;
  /// What is wrong with it among the other CRDs and objects. A command may add findings of its own.
  Findings in_context;
  bool spec_unchanged = false;
};

// The one decision that every front shares, in steps. Each throws LimitExceeded and JobStopped.

Prepared prepare(const Request& request, const AnalysisOptions& options);
/// `results` has one entry for each scan of the plan. They may be unfinished.
Verdict conclude(Prepared prepared, std::vector<ScanResult> results, const AnalysisOptions& options);

/// `prepare`, `scan_objects` and `conclude`, for a caller that can wait for the scans.
Verdict analyze(const Request& request, const AnalysisOptions& options);

}  // namespace crdgate
