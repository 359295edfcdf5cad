// The part of PartialEvaluator that evaluates the macros which loop.

#include <algorithm>
#include <utility>

#include "validation/proofs/cel_partial_evaluator.hpp"
#include "validation/proofs/cel_results.hpp"

namespace crdgate::cel {

/// For the loops by which rules count the members of a union: `[has(self.a), has(self.b)].filter(x, x ==
/// true)`.
std::optional<PartialEvaluator::Partial> PartialEvaluator::count_true_items(const Expr& loop) {
  if (!loop.range().is(Expr::Form::list) || loop.has_two_variables()) return std::nullopt;
  const std::string item(loop.variables[0]);
  const std::string test = to_text(*loop.predicate());
  if (test != item && test != item + " == true") return std::nullopt;
  std::vector<Partial> items;
  for (const Expr& one : loop.range().operands) items.push_back({truth(one)});
  const auto count = [&](Results results) { return std::ranges::count(items, results, &Partial::results); };
  return std::cmp_equal(count(may_be::yes) + count(may_be::no), items.size())
             ? Partial{.integer = count(may_be::yes)}
             : strict(items);
}

PartialEvaluator::Partial PartialEvaluator::loop(const Expr& expr) {
  if (const auto count = expr.macro == Macro::exists_one ? count_true_items(expr) : std::nullopt) {
    return {count->integer ? truth_of(*count->integer == 1) : count->results};
  }
  const Partial range = evaluate(expr.range());
  if (!includes(range.results, may_be::value)) return {range.results};
  return domain_.is_for_proof ? loop_over_witnesses(expr, range) : loop_over_one_item(expr, range);
}

void PartialEvaluator::declare_variables(const Expr& loop, const Partial& range, const void* root) {
  const bool binds_keys = !loop.has_two_variables() && !(range.place && range.place->has_type("array"));
  const Partial item{.place = unwraps(loop) ? range.place
                              : binds_keys  ? std::nullopt
                                            : element_of(range, root)};
  scope_.emplace_back(loop.variables[0], loop.has_two_variables() ? Partial() : item);
  if (loop.has_two_variables()) scope_.emplace_back(loop.variables[1], item);
}

PartialEvaluator::Partial PartialEvaluator::loop_over_one_item(const Expr& expr, const Partial& range) {
  const std::size_t outer_size = scope_.size();
  declare_variables(expr, range, nullptr);
  const bool has_item = includes(range.filled, may_be::yes);
  const Results kept = !has_item ? 0 : expr.predicate() != nullptr ? truth(*expr.predicate()) : may_be::yes;
  Results errors = errors_in(range.results | kept);
  if (expr.transform() != nullptr && includes(kept, may_be::yes))
    errors |= errors_in(evaluate(*expr.transform()).results);
  scope_.resize(outer_size);

  const bool may_be_empty = includes(range.filled, may_be::no);
  if (expr.macro == Macro::all || expr.macro == Macro::exists || expr.macro == Macro::exists_one)
    return {static_cast<Results>(kept | errors | only_if(may_be_empty, truth_of(expr.macro == Macro::all)))};
  const bool can_succeed = may_be_empty || includes(kept, may_be::value);
  Partial result{.results = static_cast<Results>(only_if(can_succeed, may_be::value) | errors),
                 .is_optional = unwraps(expr),
                 .filled = may_be::value};
  if (expr.macro == Macro::filter) {
    result.place = range.place;
    result.filled = (kept & may_be::value) | (range.filled & may_be::no);
  }
  return result;
}

/// `all` is `&&` over the witnesses of its range, and `exists` is `||`. The witness of `exists_one` or
/// `filter` is an item that fails, or else one that is true: if it is false, so are all.
PartialEvaluator::Partial PartialEvaluator::loop_over_witnesses(const Expr& expr, const Partial& range) {
  const bool is_junction = expr.macro == Macro::all || expr.macro == Macro::exists;
  const bool is_understood = is_junction || expr.macro == Macro::exists_one || expr.macro == Macro::filter;
  if (!is_understood || (domain_.opaque_loops != nullptr && domain_.opaque_loops->contains(text_of(expr))))
    return {.results = may_be::value | may_be::error, .is_optional = unwraps(expr), .filled = may_be::value};

  const Results filled = has_items(expr.range(), range);
  Results results =
      errors_in(filled) | only_if(includes(filled, may_be::no), truth_of(expr.macro == Macro::all));
  if (includes(filled, may_be::yes)) {
    std::string scope;
    for (const Alias& alias : aliases_) scope += alias.name;
    const std::vector<const Witness*> items = assumptions_.witnesses(text_of(expr.range()), expr, scope);
    const auto predicate = [&](const Witness* item) { return predicate_for(expr, range, *item); };
    const Results of_items = is_junction ? join(items, truth_of(expr.macro == Macro::exists), predicate)
                                         : predicate(items.front());
    // That one item is true does not tell how many are.
    results |= of_items;
    results |= only_if(!is_junction && includes(of_items, may_be::yes), may_be::no);
  }
  if (expr.macro != Macro::filter) return {results};
  return {.results = static_cast<Results>(errors_in(results) |
                                          only_if(includes(results, may_be::value), may_be::value)),
          .is_empty = !includes(results, may_be::yes)};
}

/// Whether the range of a loop has an item, or fails.
Results PartialEvaluator::has_items(const Expr& expr, const Partial& range) {
  const Results errors = errors_in(range.results);
  if (range.is_empty) return may_be::no | errors;
  if (range.place && !range.is_optional && !range.place->has_type("string")) {
    const auto answers =
        ask_about_place(*range.place, {.topic = Question::Topic::size, .sign = ">", .constant = 0});
    if (answers) return *answers | errors;
  }
  return assumptions_.ask({.topic = Question::Topic::expression,
                           .text = "@items " + text_of(expr),
                           .answers = may_be::value | may_be::error});
}

Results PartialEvaluator::predicate_for(const Expr& loop, const Partial& range, const Witness& witness) {
  const std::size_t outer_variables = scope_.size();
  const std::size_t outer_aliases = aliases_.size();
  declare_variables(loop, range, &witness);
  if (loop.has_two_variables()) {
    aliases_.push_back({loop.variables[0], witness.name + "key"});
    aliases_.push_back({loop.variables[1], witness.name + "value"});
  } else {
    aliases_.push_back({loop.variables[0], witness.name});
  }
  const Results results = truth(*loop.predicate());
  scope_.resize(outer_variables);
  aliases_.resize(outer_aliases);
  return results;
}

}  // namespace crdgate::cel
