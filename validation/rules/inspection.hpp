#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validation/model/crd.hpp"
#include "validation/model/path.hpp"
#include "validation/model/release.hpp"
#include "validation/model/report.hpp"
#include "validation/model/retention.hpp"
#include "validation/objects/pattern.hpp"
#include "validation/objects/validator.hpp"
#include "validation/rules/scope_requirement.hpp"

namespace crdgate {

/// What a CRD is held to.
struct Standard {
  /// The release whose API server has the say.
  Release release = newest_release;
  /// Whether to report what that release does not have yet. A cluster's own server has already seen to that.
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
  Place place() const;
  Place place(Keyword keyword) const;

  const Schema& schema;
  const Version& version;
  const Path& path;
  const Node* parent;
  Edge edge;
  /// The property's name, or the combinator's.
  std::string_view name;
  /// What the server keeps of a value here. Empty at and below a combinator, which only constrains values.
  std::optional<Retention> retention;

  bool in_combinator() const { return !retention; }
  /// Whether this node or one above it was reached by `edge`.
  bool is_below(Edge wanted) const;
};

/// One CRD under the eyes of the rules.
struct Inspection {
  void flag(const Rule& rule, Place place, std::string message, std::string fix) {
    report.add(rule, std::move(place), std::move(message), std::move(fix));
  }
  bool since(int minor) const { return standard.release >= Release{minor}; }
  /// A place under `spec`, given as keys joined by dots.
  Place in_spec(std::string_view keys) const;

  const Crd& crd;
  /// The CRD that this one replaces, if any.
  const Crd* stored;
  const Standard& standard;
  Patterns& patterns;
  Validator& validator;
  Budget& budget;
  Report& report;
  /// Generated schemas repeat a few patterns hundreds of times.
  std::set<std::string_view> sound_patterns;
};

/// Rules that share a subject and a file. The walk calls whichever checks they have.
struct Family {
  std::string_view title;
  std::vector<const Rule*> rules;
  void (*check_crd)(Inspection&) = nullptr;
  void (*check_version)(Inspection&, const Version&) = nullptr;
  void (*check_node)(Inspection&, const Node&) = nullptr;
};

/// Calls `visit` for every schema of the CRD, parents first.
void walk_schemas(const Crd& crd, const std::function<void(const Node&)>& visit);

}  // namespace crdgate
