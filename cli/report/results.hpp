#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/manifests.hpp"
#include "validation/model/finding.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// A CRD or a sample object that was analyzed.
struct Checked {
  /// The CRD's name, or a sample's kind and name.
  std::string name;
  /// The label of its source. Empty if it was read from a cluster.
  std::string file;
  bool is_sample = false;
  Verdict verdict;
  /// The exemption that would allow its errors, where no waiver can.
  std::string override_hint;
  /// In an audit, who installed it.
  std::string installer;
};

/// Something for the user to do about the errors.
struct NextStep {
  /// In the order in which to take them.
  enum class Action { back_up, repair, migrate, waive, restore };

  Action action = Action::back_up;
  /// Empty if it concerns all.
  std::string crd;
  std::string text;
  std::vector<std::string> commands;
};

/// The custom resources among the inputs of `check`.
struct ResourceCounts {
  std::size_t checked = 0;
  /// Those of them that exist in the cluster.
  std::size_t updates = 0;
  /// By API group and kind.
  std::map<std::pair<std::string, std::string>, std::size_t> without_crd;
  /// `--crds` or `--cluster` was given, so they are more than samples of the CRDs beside them.
  bool has_schema_source = false;
};

struct AuditedCluster {
  std::optional<Release> newest_named() const { return std::max(release, checked_for); }

  std::string server;
  std::optional<Release> release;
  /// By `--kube-version`.
  std::optional<Release> checked_for;
};

/// A note for a release that is newer than crdgate knows, and otherwise empty.
std::string note_on_release(std::optional<Release> release);

/// An exemption of the policy that no longer has an effect.
struct IdleExemption {
  enum class State { unused, expired };

  State state;
  /// If it is `unused` and names changes, only those that matched nothing are left in it.
  Exemption exemption;
};

/// Everything that a command found, for any format to print.
struct Results {
  /// Moves over what the report needs. The CRDs and objects stay in `manifests`.
  void take_sources_and_errors(Manifests& manifests);
  /// Adds one note for all the patches and templates, if there are any.
  void note_skipped_files(const Manifests& manifests);
  void note_unknown_release(std::optional<Release> release);
  /// Where a tool that reads the report can open the file with this label. Empty if nowhere.
  std::string_view path_of(std::string_view label) const;

  std::vector<Checked> checked;
  std::vector<InputError> input_errors;
  SourceFiles sources;
  /// Printable. Lines after the first are commands.
  std::vector<std::string> notes;
  std::vector<NextStep> steps;
  std::optional<ResourceCounts> resources;
  std::optional<AuditedCluster> cluster;
  std::vector<IdleExemption> idle_exemptions;
  /// It is the result of `diff`.
  bool is_comparison = false;
  /// The report tells how the policy can accept a change that is an error.
  bool offers_acceptance = false;
  /// It is a comparison, in a format that has the change report.
  bool lists_changes = false;
};

}  // namespace crdgate
