#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/changes/diff_tree.hpp"
#include "validation/model/finding.hpp"
#include "validation/objects/violations.hpp"
#include "validation/proofs/proof.hpp"

namespace crdgate {

/// The lists of the change report, from most to least important.
enum class Section { breaking, behaviour, deprecated, added, documentation };

/// A kind of change that no rule judges.
struct HarmlessKind {
  /// Public API, like the id of a rule.
  std::string_view id;
  Section section;
};

/// How much a comparison reports. `losses` are the changes that drop data, which need few proofs. The webhook
/// has no use for the harmless ones among `all_changes`.
enum class Detail { losses, risky_changes, all_changes };

/// A schema keyword with its old and new values, as short text. A value is empty if it is unset or compound.
struct KeywordChange {
  std::string_view name;
  std::string old_value;
  std::string new_value;
};

/// Why objects meet the schema of a change's version, if it is not that they were under it all along.
struct Route {
  enum class Kind {
    same_version,
    /// The version was once the storage version, and may still hold objects.
    former_storage,
    storage_moves,
    /// The version that clients used is no longer served.
    clients_move,
    /// The conversion webhook is removed, so objects that are stored at `from` move unconverted.
    webhook_removed,
    /// Clients can now write objects through the version, and nothing converts them.
    new_version,
    /// kubectl now writes through the version by default.
    newly_preferred,
  };

  Kind kind = Kind::same_version;
  /// The version that the objects were under.
  std::string_view from;
};

/// A difference between two CRDs. It has either a `rule` and a risk, or a `harmless_kind` and a proof.
struct Change {
  std::string_view id() const { return rule != nullptr ? rule->id : harmless_kind->id; }
  Section section() const;
  /// `what`, with its route.
  std::string describe() const;
  /// The way from the root of a resource to the field. Only for a risky change of a schema or a scale path.
  std::vector<Step> steps() const;

  const Rule* rule = nullptr;
  const HarmlessKind* harmless_kind = nullptr;
  Risk risk = Risk::none;
  std::optional<Proof> proof;
  std::string field;
  Position position;
  std::string_view version;
  Route route;
  /// What changed, as a clause: "maximum goes from 10 to 5".
  std::string what;
  /// For the CRD's author.
  std::string_view fix;
  /// What is refused from now on, as a noun phrase: "a value above 5". Empty if nothing is.
  std::string refused;
  /// For a change that hits every object alike, as in "2 stored objects would be deleted with the CRD".
  std::string_view outcome;
  KeywordChange keyword;
  /// For a change of no keyword: what tells it from others of its rule at its field. Fingerprints depend on
  /// it.
  std::string variant;
  /// For a removed field: a new one that looks like its successor.
  std::string renamed_to;

  /// Where objects meet the change. Null if they are not scanned for it, and for a scale path.
  const DiffNode* node = nullptr;
  /// The result of `steps`, kept for a change that no longer has its node.
  std::vector<Step> detached_steps;
  /// The schemas at the node. Each is null where none is declared.
  const Schema* old_schema = nullptr;
  const Schema* new_schema = nullptr;
  /// What the value at `node` can start to break, as a Violation gives it.
  std::optional<Constraint> constraint;
  std::string_view subject;
  Alteration alteration = Alteration::none;
  /// The new schema's CEL rules that the change can make an object break.
  std::vector<const CelRule*> cel_rules;
  /// For a changed CEL rule: the old one that it seems to replace.
  const CelRule* former_rule = nullptr;
  /// The old schema of a field whose default is removed or replaced. An object may show that default without
  /// storing it.
  const Schema* former_default = nullptr;
  /// It is `minor` under `status`, except where a value can be lost with no notice of deprecation.
  HarmLevel worst_harm = HarmLevel::serious;
  /// The old schema prunes the field.
  bool is_new_field = false;
  /// For a removed field: the old schema requires it, so it cannot be cleared beforehand.
  bool was_required = false;
  /// It is a transition rule, which a create skips.
  bool refuses_only_edits = false;
  /// A subresource is dropped. That harms no object, but breaks the API.
  bool ends_subresource = false;
  /// With a conversion webhook, it would be no change, or not a harmful one.
  bool assumes_no_webhook = false;
};

Change harmless_change(const HarmlessKind& kind, Proof proof, std::string what, KeywordChange keyword = {});

/// The members that a scale path such as `.spec.replicas` leads through.
std::vector<Step> steps_of_scale_path(std::string_view path);

}  // namespace crdgate
