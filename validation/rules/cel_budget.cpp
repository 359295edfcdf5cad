#include "validation/rules/cel_budget.hpp"

#include <algorithm>

#include "validation/cel/cost.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using Schemas = std::vector<const Schema*>;
using BoundsTest = std::function<bool(const SizeBounds&)>;

/// Each search estimates costs a few hundred times, so only so many are made, over only so many schemas.
constexpr std::size_t most_searches = 50;
constexpr std::size_t most_drivers = 24;

const CountRange& size_range(const Schema& schema) {
  if (schema.type == "array") return schema.bounds->item_count;
  return schema.type == "object" ? schema.bounds->property_count : schema.bounds->length;
}

/// Below this, a bound would contradict the schema's own minimum or default.
std::uint64_t least_size(const Schema& schema) {
  std::uint64_t least = std::max<std::int64_t>(size_range(schema).min.value_or(1), 1);
  if (const Value* value = schema.default_value) {
    least =
        std::max({least, value->items().size(), value->members().size(), count_code_points(value->text())});
  }
  return least;
}

bool can_be_bounded(const cel::Type& type, Release release) {
  if (type.schema == nullptr) return false;
  if (type.kind == cel::Kind::dyn) return release.has(Feature::cel_int_or_string_bounds_size);
  if (type.kind == cel::Kind::string && !type.schema->enumeration.empty())
    return !release.has(Feature::cel_enum_bounds_size);
  return type.kind == cel::Kind::list || type.kind == cel::Kind::map || cel::is_text(type.kind);
}

std::uint64_t runs_with(const PricedExpression& expression, const SizeBounds& bounds) {
  std::uint64_t runs = 1;
  for (const Schema* container : expression.containers) {
    const auto chosen = bounds.find(container);
    const auto size = chosen != bounds.end() ? chosen->second : declared_size(*container);
    if (!size) return cel::max_request_bytes / (expression.program->self->min_bytes + 1);
    runs = cel::times(runs, *size);
  }
  return runs;
}

SizeBounds capped(const Schemas& schemas, std::uint64_t cap) {
  SizeBounds bounds;
  for (const Schema* schema : schemas) {
    bounds[schema] =
        std::min(std::max(cap, least_size(*schema)), declared_size(*schema).value_or(cel::unbounded));
  }
  return bounds;
}

/// The largest number from 1 to `most` that passes, or 0.
std::uint64_t largest_passing(std::uint64_t most, const std::function<bool(std::uint64_t)>& passes) {
  if (!passes(1)) return 0;
  std::uint64_t least = 1;
  while (least < most) {
    const std::uint64_t middle = most - ((most - least) / 2);
    if (passes(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

/// One cap for all the schemas, as high as passes the test, less the schemas that can do without.
SizeBounds search_among(Schemas schemas, const BoundsTest& fits) {
  const auto best_cap = [&] {
    return largest_passing(cel::max_request_bytes,
                           [&](std::uint64_t cap) { return fits(capped(schemas, cap)); });
  };
  const std::uint64_t cap = schemas.empty() ? 0 : best_cap();
  if (cap == 0) return {};
  for (std::size_t i = schemas.size(); i-- > 0;) {
    Schemas fewer = schemas;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (fits(capped(fewer, cap))) schemas = std::move(fewer);
  }
  return capped(schemas, best_cap());
}

/// Adding the bounds that are missing is better than lowering those that were chosen.
SizeBounds search_bounds(Schemas drivers, const BoundsTest& fits) {
  drivers.resize(std::min(drivers.size(), most_drivers));
  Schemas unbounded = drivers;
  std::erase_if(unbounded, [](const Schema* schema) { return declared_size(*schema).has_value(); });
  SizeBounds bounds = search_among(unbounded, fits);
  return bounds.empty() && unbounded.size() < drivers.size() ? search_among(drivers, fits) : bounds;
}

void add_once(Schemas& schemas, const Schema* schema) {
  if (schemas.size() < most_drivers && std::ranges::count(schemas, schema) == 0) schemas.push_back(schema);
}

}  // namespace

Keyword size_keyword(const Schema& schema) {
  if (schema.type == "array") return Keyword::max_items;
  return schema.type == "object" ? Keyword::max_properties : Keyword::max_length;
}

std::optional<std::uint64_t> declared_size(const Schema& schema) {
  const auto most = size_range(schema).max;
  return most ? std::optional<std::uint64_t>(std::max<std::int64_t>(*most, 0)) : std::nullopt;
}

std::uint64_t PricedExpression::cost() const {
  return cel::times(each, runs);
}

void CostBudget::add(PricedExpression expression) {
  for (const Schema* container : expression.containers) add_once(expression.drivers, container);
  const auto note_driver = [&](const cel::Type& type) {
    if (can_be_bounded(type, release_)) add_once(expression.drivers, type.schema);
    return type.max_size;
  };
  const auto note_unknown = [&](const cel::Expr& part) {
    if (expression.unknown_size == nullptr) expression.unknown_size = &part;
  };
  expression.each = cel::estimate_cost(*expression.program, release_, {note_driver, note_unknown});
  expression.runs = runs_with(expression, {});
  expressions_.push_back(std::move(expression));
}

std::uint64_t CostBudget::cost_with(const PricedExpression& expression, const SizeBounds& bounds) const {
  meter_.spend(1 + expression.drivers.size());
  if (std::ranges::none_of(expression.drivers, [&](const Schema* one) { return bounds.contains(one); })) {
    return expression.cost();
  }
  const auto size_with_bounds = [&](const cel::Type& type) {
    meter_.spend(10);
    const auto chosen = bounds.find(type.schema);
    if (chosen == bounds.end()) return type.max_size;
    return chosen->second * (type.kind == cel::Kind::string || type.kind == cel::Kind::dyn ? 4 : 1);
  };
  return cel::times(cel::estimate_cost(*expression.program, release_, {size_with_bounds}),
                    runs_with(expression, bounds));
}

bool CostBudget::all_fit(const SizeBounds& bounds, const std::vector<std::size_t>& left_out) const {
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < expressions_.size(); ++i) {
    if (std::ranges::binary_search(left_out, i)) continue;
    const std::uint64_t cost = cost_with(expressions_[i], bounds);
    total += std::min(cost, cel::schema_cost_limit);
    if (cost > cel::expression_cost_limit || total > cel::schema_cost_limit) return false;
  }
  return true;
}

std::vector<SizeBounds> CostBudget::bounds_for(const std::vector<std::size_t>& too_costly) const {
  std::vector<SizeBounds> answers(too_costly.size());
  std::vector<std::size_t> unsolved;
  SizeBounds merged;
  for (std::size_t i = 0; i < too_costly.size(); ++i) {
    const PricedExpression& expression = expressions_[too_costly[i]];
    if (i < most_searches) {
      answers[i] = search_bounds(expression.drivers, [&](const SizeBounds& bounds) {
        return cost_with(expression, bounds) <= cel::expression_cost_limit;
      });
    }
    if (answers[i].empty()) unsolved.push_back(too_costly[i]);
    for (const auto& [schema, bound] : answers[i]) {
      std::uint64_t& least = merged.try_emplace(schema, bound).first->second;
      least = std::min(least, bound);
    }
  }
  // The sum may still be too high, and a bound on a list can raise the count of runs of the rules below it.
  constexpr std::uint64_t whole = cel::max_request_bytes;
  const auto shrunk = [&](std::uint64_t share) {
    SizeBounds bounds = merged;
    for (auto& [schema, bound] : bounds)
      bound = std::min(bound, std::max(bound * share / whole, least_size(*schema)));
    return bounds;
  };
  if (!merged.empty() && !all_fit(merged, unsolved)) {
    const std::uint64_t share =
        largest_passing(whole, [&](std::uint64_t one) { return all_fit(shrunk(one), unsolved); });
    if (share > 0) merged = shrunk(share);
  }
  for (SizeBounds& answer : answers) {
    for (auto& [schema, bound] : answer) bound = merged.at(schema);
  }
  return answers;
}

SizeBounds CostBudget::bounds_for_total(const std::vector<std::size_t>& left_out) const {
  std::vector<const PricedExpression*> dearest;
  std::uint64_t rest = 0;
  for (std::size_t i = 0; i < expressions_.size(); ++i) {
    if (std::ranges::binary_search(left_out, i)) continue;
    dearest.push_back(&expressions_[i]);
    rest += std::min(expressions_[i].cost(), cel::schema_cost_limit);
  }
  std::ranges::stable_sort(dearest, std::greater(), &PricedExpression::cost);
  Schemas drivers;
  for (const PricedExpression* expression : dearest) {
    if (rest <= cel::schema_cost_limit / 2) break;
    rest -= std::min(expression->cost(), cel::schema_cost_limit);
    for (const Schema* driver : expression->drivers) add_once(drivers, driver);
  }
  return search_bounds(drivers, [&](const SizeBounds& bounds) { return all_fit(bounds, left_out); });
}

}  // namespace crdgate
