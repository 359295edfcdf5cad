#include "validation/rules/cel_cost.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/cel/cost.hpp"
#include "validation/document/scalar_position.hpp"
#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate {
namespace {

std::string amount(std::uint64_t cost) {
  return cost == cel::unbounded ? "more than 10^19" : with_commas(cost);
}

/// "a", "a and b", "a, b and c".
std::string and_list(std::vector<std::string> words) {
  const std::string last = std::move(words.back());
  words.pop_back();
  return words.empty() ? last : fmt::format("{} and {}", fmt::join(words, ", "), last);
}

/// From 1.29 an update may keep a rule that costs too much, if it leaves the version's schema alone.
bool keeps_stored_schema(const RuleContext& in, const Version& version) {
  if (in.stored == nullptr || !in.has(Feature::cel_cost_ratcheting)) return false;
  const auto is_kept = [&](const Version& one) {
    // A schema that all the stored versions share stands for any name.
    const Version* old =
        in.stored->has_merged_schemas ? &in.stored->versions.front() : in.stored->version(one.name);
    return one.schema != version.schema ||
           (old != nullptr && old->schema && old->schema->source.reads_like(one.schema->source));
  };
  return in.crd.has_merged_schemas ? is_kept(in.crd.versions.front())
                                   : std::ranges::all_of(in.crd.versions, is_kept);
}

std::string unknown_size_fix(const cel::Expr& part, const RuleContext& in) {
  if (part.is_call("string")) {
    return in.has(Feature::cel_string_format)
               ? "Build the text with format(), as in 'limit is %d'.format([self.limit])."
               : "Leave that part out.";
  }
  if (part.is_call("orValue") || part.is_call("value"))
    return "Test the field with has(), and read it directly.";
  if (part.is(cel::Expr::Form::select) && cel::is_reserved_word(part.name)) {
    return fmt::format("Write the field as __{}__.", part.name);
  }
  if (part.is(cel::Expr::Form::select) && part.operands.front().type->kind == cel::Kind::map) {
    return fmt::format("Write the key as ['{}'].", shorten(part.name, shown_length::word));
  }
  return "Rewrite the expression so that it works on the field itself.";
}

}  // namespace

constexpr Rule cel_rule_too_costly{
    "cel-rule-too-costly",
    Category::invalid,
    Severity::error,
    "The estimated cost of a CEL rule or a message expression is above 10,000,000.",
    "The API server assumes that a list, a map or a string with no bound fills a whole request, "
    "and multiplies a rule's cost by the number of values that it can run on.",
    {.bad = R"(
type: array
items: {type: integer}
x-kubernetes-validations:
  - rule: 'self.all(a, a - 1 in self)'
)",
     .good = R"(
type: array
items: {type: integer}
maxItems: 99
x-kubernetes-validations:
  - rule: 'self.all(a, a - 1 in self)'
)"},
};

constexpr Rule cel_schema_too_costly{
    "cel-schema-too-costly",
    Category::invalid,
    Severity::error,
    "The estimated costs of all the CEL expressions of a version add up to more than 100,000,000.",
    "Each may be within its own limit.",
    {.bad = R"(
type: array
items: {type: integer}
maxItems: 3000
x-kubernetes-validations:
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
)",
     .good = R"(
type: array
items: {type: integer}
maxItems: 2000
x-kubernetes-validations:
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
  - rule: 'self.all(a, a - 1 in self)'
)"},
};

constexpr Rule cel_cost_near_limit{
    "cel-cost-near-limit",
    Category::advice,
    Severity::info,
    "The estimated cost of a CEL expression, or of all those of a version, is above 80% of its limit.",
    "A small change to the schema, or to the estimates in a later release, can take it past the limit.",
    {.bad = R"(
type: array
items: {type: integer}
maxItems: 3000
x-kubernetes-validations:
  - rule: 'self.all(a, a - 1 in self)'
)",
     .good = R"(
type: array
items: {type: integer}
maxItems: 2000
x-kubernetes-validations:
  - rule: 'self.all(a, a - 1 in self)'
)"},
};

void CostCheck::add(const Node& node, const CelExpression& expression, const cel::Program& program) {
  PricedExpression priced{&program};
  for (const Node* above = node.parent; above != nullptr && expression.part == cel::Programs::Part::rule;
       above = above->parent) {
    const Schema& schema = above->schema;
    const bool is_map = schema.type == "object" && (schema.additional_properties || schema.allows_additional);
    if (is_map || schema.type == "array") priced.containers.insert(priced.containers.begin(), &schema);
  }
  budget_.add(std::move(priced));
  PlacedExpression& placed = placed_.emplace_back(PlacedExpression{expression, expression.place(node)});
  if (const PricedExpression& added = budget_.expressions().back(); added.cost() > cel::expression_cost_limit)
    placed.affordable_from = first_release_to_afford(node, expression, added.containers);
}

std::optional<Release> CostCheck::first_release_to_afford(const Node& node, const CelExpression& expression,
                                                          const std::vector<const Schema*>& containers) {
  const auto affords = [&](Release release) {
    cel::Programs& programs =
        later_programs_.try_emplace(release, release, in_.patterns, in_.meter).first->second;
    const cel::Compiled& compiled =
        programs.get(expression.rule, self_type(node, programs), expression.part, false);
    if (!compiled.program) return false;
    CostBudget budget(release, in_.meter);
    budget.add({&*compiled.program, containers});
    return budget.expressions().front().cost() <= cel::expression_cost_limit;
  };
  std::optional<Release> first;
  for (Release release = newest_release; release > in_.options.release && affords(release);
       release = release.previous())
    first = release;
  return first;
}

void CostCheck::report() {
  const auto& expressions = budget_.expressions();
  const auto is_too_costly = [](const PricedExpression& one) {
    return one.cost() > cel::expression_cost_limit;
  };
  const bool is_waived =
      std::ranges::any_of(expressions, is_too_costly) && keeps_stored_schema(in_, version_);
  std::vector<std::size_t> too_costly;
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    const std::uint64_t cost = expressions[i].cost();
    if (is_too_costly(expressions[i]) && !is_waived) {
      too_costly.push_back(i);
      continue;
    }
    total = cel::plus(total, cost);
    if (cost <= cel::expression_cost_limit / 10 * 8) continue;
    in_.flag(cel_cost_near_limit, placed_[i].place,
             fmt::format("the {}'s estimated cost is {}, and the limit is {}", placed_[i].expression.noun(),
                         amount(cost), amount(cel::expression_cost_limit)),
             "Lower the bounds of the lists, maps and strings that it reads.");
  }
  const std::vector<SizeBounds> bounds = budget_.bounds_for(too_costly);
  for (std::size_t i = 0; i < too_costly.size(); ++i) report_expression(too_costly[i], bounds[i]);
  if (total > cel::schema_cost_limit / 10 * 8) report_total(total, too_costly);
}

std::string CostCheck::field_of(const Schema* schema) {
  if (fields_.empty()) {
    for (const PricedExpression& expression : budget_.expressions()) {
      for (const Schema* driver : expression.drivers) fields_[driver];
    }
    walk_schemas(in_.crd, [&](const Node& node) {
      if (const auto wanted = fields_.find(&node.schema); wanted != fields_.end())
        wanted->second = node.path.field();
    });
  }
  return fields_.at(schema);
}

std::string CostCheck::describe_bounds(const SizeBounds& bounds) {
  std::map<std::string, std::string> by_field;
  for (const auto& [schema, bound] : bounds) {
    by_field[field_of(schema)] =
        fmt::format("{}: {} on {}", name_of(size_keyword(*schema)), bound, field_of(schema));
  }
  std::vector<std::string> settings;
  settings.reserve(by_field.size());
  for (auto& [field, setting] : by_field) settings.push_back(std::move(setting));
  return fmt::format("{} {} it within the budget.", and_list(settings),
                     bounds.size() == 1 ? "brings" : "bring");
}

void CostCheck::report_expression(std::size_t index, const SizeBounds& bounds) {
  const PricedExpression& priced = budget_.expressions()[index];
  const PlacedExpression& placed = placed_[index];
  const std::string or_later =
      placed.affordable_from ? fmt::format(" Or target Kubernetes {}, which estimates it within the limit.",
                                           placed.affordable_from->str())
                             : "";
  if (bounds.empty() && priced.unknown_size != nullptr) {
    Location place = placed.place;
    place.inside_value = count_non_blanks(placed.expression.text().substr(0, priced.unknown_size->offset));
    in_.flag(
        cel_rule_too_costly, std::move(place),
        fmt::format(
            "the {}'s estimated cost is far above the limit of {}, because the API server knows no size for {}",
            placed.expression.noun(), amount(cel::expression_cost_limit),
            cel::excerpt_of(*priced.unknown_size)),
        unknown_size_fix(*priced.unknown_size, in_) + or_later);
    return;
  }
  std::string message =
      fmt::format("the {}'s estimated cost is {}", placed.expression.noun(), amount(priced.cost()));
  if (priced.runs > 1)
    message += fmt::format(" ({} for each of up to {} values)", amount(priced.each), amount(priced.runs));
  message += fmt::format(", above the limit of {}", amount(cel::expression_cost_limit));
  std::vector<std::string> unbounded;
  for (const Schema* driver : priced.drivers) {
    if (declared_size(*driver) || (!bounds.empty() && !bounds.contains(driver))) continue;
    unbounded.push_back(fmt::format("{} has no {}", field_of(driver), name_of(size_keyword(*driver))));
  }
  if (!unbounded.empty()) message += ": " + list_some(unbounded, 4);
  in_.flag(cel_rule_too_costly, placed.place, std::move(message),
           (bounds.empty() ? "Simplify it, or bound the lists, maps and strings that it reads."
                           : describe_bounds(bounds)) +
               or_later);
}

void CostCheck::report_total(std::uint64_t total, const std::vector<std::size_t>& reported) {
  const auto& expressions = budget_.expressions();
  std::size_t dearest = expressions.size();
  for (std::size_t i = 0; i < expressions.size(); ++i) {
    if (std::ranges::binary_search(reported, i)) continue;
    if (dearest == expressions.size() || expressions[i].cost() > expressions[dearest].cost()) dearest = i;
  }
  const bool is_over = total > cel::schema_cost_limit;
  const SizeBounds bounds = is_over ? budget_.bounds_for_total(reported) : SizeBounds();
  in_.flag(
      is_over ? cel_schema_too_costly : cel_cost_near_limit, placed_[dearest].place,
      fmt::format(
          "the estimated cost of all the version's CEL is {}, {} {}; this {} has the largest share, {}",
          amount(total), is_over ? "above the limit of" : "and the limit is", amount(cel::schema_cost_limit),
          placed_[dearest].expression.noun(), amount(expressions[dearest].cost())),
      bounds.empty() ? "Lower the bounds of the lists, maps and strings that the rules read."
                     : describe_bounds(bounds));
}

}  // namespace crdgate
