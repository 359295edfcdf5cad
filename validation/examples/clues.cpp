#include "validation/examples/clues.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "validation/cel/parser.hpp"
#include "validation/examples/string_maker.hpp"
#include "validation/proofs/cel_reads.hpp"

namespace crdgate::examples {
namespace {

/// Of each kind. More would only thin out the search.
constexpr std::size_t most_clues = 200;
/// An API server stores little more than a megabyte.
constexpr std::int64_t largest_count = 300'000;

template <typename Item>
void add_once(std::vector<Item>& items, Item item) {
  if (items.size() < most_clues && std::ranges::count(items, item) == 0) items.push_back(std::move(item));
}

void add_count(std::int64_t count, Clues& clues) {
  if (count >= 0 && count <= largest_count) add_once(clues.counts, static_cast<std::size_t>(count));
}

void add_integers_around(std::int64_t number, Clues& clues) {
  using Range = std::numeric_limits<std::int64_t>;
  add_once(clues.values, Value(number));
  if (number < Range::max()) add_once(clues.values, Value(number + 1));
  if (number > Range::min()) add_once(clues.values, Value(number - 1));
}

void add_numbers_around(double number, Clues& clues) {
  if (!(std::abs(number) < 0x1p62)) return;
  add_integers_around(static_cast<std::int64_t>(number), clues);
  for (const double near : {number, number + 0.5, number - 0.5}) {
    // An API server would store a whole real as an integer.
    if (near != std::trunc(near)) add_once(clues.values, Value(near));
  }
}

void add_constant(const cel::Expr& expr, Clues& clues) {
  const auto is_text = [](const cel::Expr& one) {
    return one.is(cel::Expr::Form::literal) && one.constant->is(cel::Kind::string);
  };
  if ((expr.is_call("matches") || expr.is_call("find")) && !expr.operands.empty() &&
      is_text(expr.operands.back()))
    add_once(clues.patterns, std::string(expr.operands.back().constant->text()));
  if (!expr.is(cel::Expr::Form::literal)) return;
  const cel::Value& constant = *expr.constant;
  // A pattern's own text matches little, and makes a puzzling example.
  if (is_text(expr) && std::ranges::count(clues.patterns, constant.text()) == 0)
    add_once(clues.values, Value(constant.text()));
  if (constant.is(cel::Kind::real)) add_numbers_around(constant.as_double(), clues);
  if (!constant.is(cel::Kind::integer)) return;
  add_integers_around(constant.as_int(), clues);
  if (constant.as_int() < 0 || constant.as_int() > largest_count) return;
  for (const int offset : {0, 1, -1}) add_count(constant.as_int() + offset, clues);
}

void add_bounds(const Bounds& bounds, Clues& clues) {
  for (const std::optional<double>& bound : {bounds.minimum, bounds.maximum}) {
    if (bound) add_numbers_around(*bound, clues);
  }
  if (const double factor = bounds.multiple_of.value_or(0); factor > 0) {
    add_numbers_around(factor, clues);
    add_numbers_around(factor * (std::floor(bounds.minimum.value_or(0) / factor) + 1), clues);
  }
  for (const CountRange& range : {bounds.length, bounds.item_count, bounds.property_count}) {
    if (range.min > 0) {
      add_count(*range.min, clues);
      add_count(*range.min - 1, clues);
    }
    if (range.max && *range.max < largest_count) add_count(*range.max + 1, clues);
  }
}

void add_branch(const Schema& branch, const Way& at, Clues& clues) {
  clues.add_schema(branch, at);
  for (const auto& [name, schema] : branch.properties) {
    clues.add_way(extended(at, std::string(name)));
    add_branch(schema, extended(at, std::string(name)), clues);
  }
  if (!branch.items) return;
  clues.add_way(extended(at, std::nullopt));
  add_branch(*branch.items, extended(at, std::nullopt), clues);
}

void collect_values(const Value& value, WayView way, std::vector<const Value*>& found) {
  if (way.empty()) return found.push_back(&value);
  if (way.front()) {
    if (const Value* member = value.find(*way.front())) collect_values(*member, way.subspan(1), found);
    return;
  }
  for (const Value& item : value.items()) collect_values(item, way.subspan(1), found);
  for (const Member& member : value.members()) collect_values(member.value, way.subspan(1), found);
}

void collect_rule_ways(const Schema* schema, Way& at, RuleWays& ways) {
  if (schema == nullptr || !schema->has_cel_rules) return;
  for (const CelRule& rule : schema->cel_rules) ways.emplace(&rule, at);
  at.emplace_back();
  collect_rule_ways(schema->items.get(), at, ways);
  collect_rule_ways(schema->additional_properties.get(), at, ways);
  for (const Property& property : schema->properties) {
    at.back() = property.name;
    collect_rule_ways(&property.schema, at, ways);
  }
  at.pop_back();
}

}  // namespace

Way way_of(Steps steps) {
  Way way;
  for (const auto& [kind, name] : steps)
    way.push_back(kind == Step::Kind::member ? Way::value_type(name) : std::nullopt);
  return way;
}

Way extended(Way way, Way::value_type step) {
  way.push_back(std::move(step));
  return way;
}

std::vector<const Value*> values_at(const Value& value, WayView way) {
  std::vector<const Value*> found;
  collect_values(value, way, found);
  return found;
}

Value* first_at(Value& value, WayView way) {
  if (way.empty()) return &value;
  Value* below = way.front()                ? value.find(*way.front())
                 : !value.items().empty()   ? &value.items().front()
                 : !value.members().empty() ? value.find(value.members().front().key)
                                            : nullptr;
  return below != nullptr ? first_at(*below, way.subspan(1)) : nullptr;
}

std::optional<PruningView> place_at(const PruningView& root, WayView way) {
  if (way.empty()) return root;
  const std::optional<PruningView> below = way.front()                     ? root.member(*way.front())
                                           : root.schema().type == "array" ? root.items()
                                                                           : root.other_members();
  return below ? place_at(*below, way.subspan(1)) : std::nullopt;
}

RuleWays ways_to_rules(const Schema* root) {
  RuleWays ways;
  Way at;
  collect_rule_ways(root, at, ways);
  return ways;
}

void Clues::add_way(Way way) {
  add_once(ways, std::move(way));
}

void Clues::add_rule(const CelRule& rule, const Way& at) {
  const CelReads reads(rule);
  for (const CelReads::Read& read : reads.all()) {
    if (read.path.empty()) add_way(at);
    // That a field on the way is missing matters too.
    Way way = at;
    for (const Way::value_type& step : read.path) {
      way.push_back(step);
      add_way(way);
    }
  }
  try {
    const cel::Ast ast = cel::parse(rule.rule);
    cel::for_each_expr(ast.root, [&](const cel::Expr& expr) { add_constant(expr, *this); });
  } catch (const cel::CompileError&) {
    return;
  }
}

void Clues::add_schema(const Schema& schema, const Way& at) {
  if (const std::string_view sample = sample_of_format(schema.format); !sample.empty())
    add_once(values, Value(sample));
  for (const Value& entry : schema.enumeration) add_once(values, entry);
  if (!schema.pattern.empty()) add_once(patterns, std::string(schema.pattern));
  add_bounds(*schema.bounds, *this);
  for (const std::string_view name : schema.required) add_way(extended(at, std::string(name)));
  if (schema.list_type == "set") add_way(extended(at, std::nullopt));
  for (const std::string_view key : schema.list_map_keys)
    add_way(extended(extended(at, std::nullopt), std::string(key)));
  for_each_branch(schema, [&](Keyword, const Schema& branch) { add_branch(branch, at, *this); });
}

}  // namespace crdgate::examples
