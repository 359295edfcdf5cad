#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/charts.hpp"
#include "cli/input/input_options.hpp"
#include "cluster/store/helm_record.hpp"
#include "validation/document/yaml.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

/// Large, because one document can be a List of all the objects in a cluster.
inline constexpr DocumentLimits file_limits{.values = 10'000'000, .text_bytes = std::size_t{256} << 20U};

struct CrdManifest {
  /// Whether it lacks both of the parts that every whole CRD starts with, as a patch does.
  bool is_fragment() const { return !crd.source["spec"].has("group") && !crd.source["spec"].has("names"); }

  /// The label of its source.
  std::string file;
  Crd crd;
  std::vector<YamlWarning> yaml_warnings;
  ChartFolder chart_folder = ChartFolder::none;
  /// The name of the outermost chart that installs it, if any does.
  std::string chart;
  /// The label of a Kustomize patch that gives it a conversion webhook, and was not applied.
  std::string conversion_patch;
  /// The label of a kustomization that lists other CRDs of its folder, if none lists this one.
  std::string omitted_by;
};

/// A Kubernetes object of any other kind.
struct ObjectManifest {
  /// The label of its source.
  std::string file;
  Document document;

  /// Its API group and kind, which identify its CRD.
  std::pair<std::string_view, std::string_view> group_and_kind() const;
  /// Its kind and name, for reports.
  std::string name() const;
  /// Whether a CRD stands before it with no `---` in between.
  bool hides_a_crd() const;
};

/// A file that makes or changes a CRD only once another tool has run, or that is skipped as hidden.
struct UnrenderedFile {
  enum class Kind {
    helm_template,
    /// Such as `crd.yaml.in`.
    other_template,
    /// An object of another kind that carries a CRD, such as an OpenShift Template.
    wrapper,
    packed_subchart,
    /// A dependency of a chart that is in no folder at hand.
    remote_subchart,
    /// A file with a CRD that was read, but that Helm may leave out.
    helmignored,
    /// A subchart with a CRD that was read, but that its parent may switch off.
    disabled_subchart,
    /// Patches, replacements and transformers.
    kustomize_edit,
    /// That a kustomization includes a CRD which was read.
    kustomize_resource,
    /// A resource that was not read, such as a remote one.
    kustomize_source,
    hidden
  };

  Kind kind;
  std::string label;
  /// Its content and whatever else its effect depends on. Two files with the same inputs have the same
  /// effect.
  std::string inputs;
  /// The name of the CRD for a `kustomize_resource`, and of the outermost chart for a `helm_template`.
  std::string subject;
};

struct ParseOptions {
  /// Whether a file that is no YAML because of its template actions is skipped, or is an error.
  bool skips_template = false;
  /// May move a document's positions to another file, and then returns that file's label.
  std::function<std::string(Document&)> relocate;
  /// Sees each document, and then each item if it is a List or an array.
  std::function<void(const Document&)> inspect;
  /// Whether any object in a bare array is read, as `jq .items` leaves them. Otherwise only CRDs are, since
  /// an array is more often a JSON Patch or the settings of another tool.
  bool arrays_hold_objects = false;
};

struct Manifests {
  /// What cannot be parsed is added to `errors`. The caller keeps the source.
  void parse(const SourceFile& source, const ParseOptions& options = {});
  void add_error(InputError error);
  void append(Manifests more);

  std::vector<CrdManifest> crds;
  std::vector<ObjectManifest> objects;
  SourceFiles sources;
  std::vector<InputError> errors;
  /// The labels of files that are no manifests until they are rendered.
  std::vector<std::string> skipped_patches;
  std::vector<std::string> skipped_templates;
  /// The skipped templates that lie in no chart's `templates/`, so that each may be a broken manifest.
  std::vector<std::string> stray_templates;
  /// By name, the outermost charts among the inputs, with or without CRDs. One that was not rendered has the
  /// names of its dependencies.
  std::map<std::string, std::set<std::string>> charts;
  /// Only if the options ask for them.
  std::vector<UnrenderedFile> unrendered;
  /// Set if Helm has rendered them as this release, which here has no manifest and no hooks.
  std::optional<HelmRelease> release;
  /// The release has subcharts, whose `crds/` Helm did not print.
  bool lacks_subcharts = false;
  /// False after any error. A CRD or an object that is missing here may then still exist.
  bool complete = true;
};

}  // namespace crdgate
