#pragma once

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

/// A create has only `proposed`, a deletion only `stored`, and an update both.
struct Request {
  const Crd* stored = nullptr;
  const Crd* proposed = nullptr;
  std::string user;
  std::vector<std::string> groups;
  /// The client spoke v1beta1, whose rules are looser, and the API server has converted its request to v1.
  bool converted_from_v1beta1 = false;
  /// What reading each CRD's file turned up.
  std::span<const YamlWarning> yaml_warnings;
  std::span<const YamlWarning> stored_yaml_warnings;
  /// The stored CRD is a part of the Helm release that is being upgraded.
  bool stored_is_in_release = false;
  /// The proposed CRD comes from a chart's `crds/` folder.
  bool proposed_is_in_crds_folder = false;
  /// The Kustomize patch that gives the proposed CRD a conversion webhook, if one was seen and not applied.
  std::string_view conversion_patch;
  /// The file that it was read from, for exemptions.
  std::string file;
  /// Where the inputs define the same CRD differently, if they do.
  std::string differing_copy;
  /// Together with the other CRDs of the inputs. It is set for only one of them.
  bool overflows_helm_release = false;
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
  /// How many harmed objects a finding names.
  std::size_t objects_named = std::numeric_limits<std::size_t>::max();
  /// Past one, a scan of stored objects ends as partial; other work throws LimitExceeded.
  Limits limits;
  /// Takes the place of `scan_objects`, for a caller that scans elsewhere. Results may be unfinished.
  std::function<std::vector<ScanResult>(const Plan&)> run_scans;
  /// Called whenever a scan has news, with the number of its scan and that scan's result so
  /// far.
  std::function<void(std::size_t, const ScanResult&)> on_progress;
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
};

struct Verdict {
  /// Most serious first.
  Findings findings;
  std::vector<Suppression> suppressions;
  /// The CRD's name, made printable.
  std::string crd;

  bool denies() const;
  /// Whether a scan that is still running can add to the findings.
  bool awaits_scan() const;
};

/// The one decision that every front shares. Throws LimitExceeded.
Verdict analyze(const Request& request, const AnalysisOptions& options);

/// For an audit: what has become of an installed CRD, and its conflicts with the others. It
/// looks at no schema.
Verdict analyze_state(const Crd& installed, const AnalysisOptions& options);

/// For an audit: the stored objects that their CRD refuses. `status` tells if all were seen.
Verdict analyze_stored_objects(const Crd& installed, const AnalysisOptions& options, ListStatus& status);

/// Checks custom resources against their CRDs, and keeps what it has compiled for the next one.
class SampleChecker {
 public:
  /// The options, and every CRD that is passed to `check`, must outlive this.
  explicit SampleChecker(const AnalysisOptions& options);
  ~SampleChecker();

  /// What the API server would refuse in the resource, or drop from it. Throws LimitExceeded.
  Findings check(const Document& resource, const Crd& crd, std::string file = {});

  /// For an object of none of these CRDs: whether it was meant for one, or has swallowed another document.
  Findings check_stray(const Document& object, std::span<const Crd* const> crds, std::string file = {});

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace crdgate
