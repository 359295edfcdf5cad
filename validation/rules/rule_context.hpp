#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validation/formats/pattern.hpp"
#include "validation/model/crd.hpp"
#include "validation/model/finding_sink.hpp"
#include "validation/model/path.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/model/release.hpp"
#include "validation/objects/validator.hpp"
#include "validation/proofs/prover.hpp"
#include "validation/rules/scope_requirement.hpp"

namespace crdgate {

/// What a CRD is checked against.
struct RuleOptions {
  /// The release whose API server is imitated.
  Release release = newest_release;
  /// Whether to report what that release does not have yet. A cluster's own server has checked that already.
  bool checks_availability = true;
  /// A manifest, which kubectl has yet to read, rather than what an API server has decoded.
  bool is_manifest = true;
  bool through_v1beta1 = false;
  bool wants_advice = true;
  std::span<const ScopeRequirement> scopes;
};

/// A schema that the walk has reached.
struct Node {
  enum class Edge { root, property, items, values, branch };

  bool is_root() const { return edge == Edge::root; }
  /// `apiVersion`, `kind` or `metadata` of the root or of an embedded resource.
  bool is_resource_field() const;
  Location place() const;
  Location place(Keyword keyword) const;

  const Schema& schema;
  const Version& version;
  const Path& path;
  const Node* parent;
  Edge edge;
  /// The property's name, or the combinator's.
  std::string_view name;
  /// What the server keeps of a value here. Empty at and below a combinator, which only constrains values.
  std::optional<PruningView> pruning;

  bool in_combinator() const { return !pruning; }
  /// Whether this node or one above it was reached by `edge`.
  bool is_below(Edge wanted) const;
};

/// What the rules need to check one CRD.
struct RuleContext {
  void flag(const Rule& rule, Location place, std::string message, std::string fix) {
    sink.add(rule, std::move(place), std::move(message), std::move(fix));
  }
  bool has(Feature feature) const { return options.release.has(feature); }
  /// False where an API server of the target release has compiled the rules already.
  bool compiles_cel() const { return options.checks_availability && has(Feature::cel_rules); }
  /// A place under `spec`, given as keys joined by dots.
  Location in_spec(std::string_view keys) const;

  const Crd& crd;
  /// The CRD that this one replaces, if any.
  const Crd* stored;
  const RuleOptions& options;
  Patterns& patterns;
  Validator& validator;
  WorkMeter& meter;
  FindingSink& sink;
  /// Generated schemas repeat a few patterns hundreds of times.
  std::set<std::string_view> sound_patterns;
  Prover prover{meter};
};

/// Rules that share a subject and a file. The walk calls whichever checks they have.
struct RuleGroup {
  std::string_view title;
  std::vector<const Rule*> rules;
  /// It is skipped unless someone reads advice.
  bool is_advice = false;
  void (*check_crd)(RuleContext&) = nullptr;
  void (*check_version)(RuleContext&, const Version&) = nullptr;
  void (*check_node)(RuleContext&, const Node&) = nullptr;
  /// Runs after the walk, and so can see what that has found.
  void (*check_last)(RuleContext&) = nullptr;
};

/// Calls `visit` for every schema of the CRD, parents first.
void walk_schemas(const Crd& crd, const std::function<void(const Node&)>& visit);

}  // namespace crdgate
