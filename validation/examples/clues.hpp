#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "validation/model/pruning_view.hpp"

namespace crdgate::examples {

/// The members on the way from the root of a resource to a value. An empty step is any item or entry.
using Way = std::vector<std::optional<std::string>>;
using WayView = std::span<const Way::value_type>;

Way way_of(Steps steps);
Way extended(Way way, Way::value_type step);

/// The values that lie at the end of a way.
std::vector<const Value*> values_at(const Value& value, WayView way);

/// The first of those, or null.
Value* first_at(Value& value, WayView way);
/// Nothing if the schema prunes the way.
std::optional<PruningView> place_at(const PruningView& root, WayView way);

/// Where each CEL rule of a root schema stands.
using RuleWays = std::unordered_map<const CelRule*, Way>;
RuleWays ways_to_rules(const Schema* root);

/// What can decide whether some constraints hold: the places that they read, and the values at their edges.
struct Clues {
  void add_rule(const CelRule& rule, const Way& at);
  /// The schema's own keywords and its combinators, but not its CEL rules or the schemas of its members.
  void add_schema(const Schema& schema, const Way& at);
  void add_way(Way way);

  std::vector<Way> ways;
  std::vector<Value> values;
  /// Lengths of strings, and sizes of lists and maps.
  std::vector<std::size_t> counts;
  std::vector<std::string> patterns;
};

}  // namespace crdgate::examples
