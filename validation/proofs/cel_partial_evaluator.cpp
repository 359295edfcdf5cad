#include "validation/proofs/cel_partial_evaluator.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace crdgate::cel {
namespace {

using ExprForm = Expr::Form;

/// Far enough from overflow to be added up and compared with its neighbours.
constexpr std::int64_t largest_known_integer = std::int64_t{1} << 40U;

Results truth_of(bool flag) {
  return flag ? may_be::yes : may_be::no;
}

Results errors_in(Results results) {
  return results & may_be::any_error;
}

bool includes(Results results, Results wanted) {
  return (results & wanted) != 0;
}

Results only_if(bool condition, Results results) {
  return condition ? results : 0;
}

bool is_comparison(const Expr& expr) {
  return expr.is(ExprForm::call) && compare_by_sign(expr.name, std::strong_ordering::equal).has_value();
}

/// Its results follow from those of its operands, so nothing is assumed of the expression itself.
bool is_logical(const Expr& expr) {
  return expr.is(ExprForm::logical_and) || expr.is(ExprForm::logical_or) || expr.is_call("!") ||
         expr.is(ExprForm::conditional);
}

bool looks_boolean(const Expr& expr) {
  return expr.is(ExprForm::has) || (is_logical(expr) && !expr.is(ExprForm::conditional)) ||
         is_comparison(expr) || (expr.is(ExprForm::literal) && expr.constant->is(Kind::boolean));
}

std::optional<std::int64_t> integer_in(const Expr& expr) {
  if (!expr.is(ExprForm::literal) || !expr.constant->is(Kind::integer)) return std::nullopt;
  const std::int64_t number = expr.constant->as_int();
  return number > -largest_known_integer && number < largest_known_integer ? std::optional(number)
                                                                           : std::nullopt;
}

/// Whether the two are the same once `oldSelf` is read as `self`.
bool is_same_if_unchanged(const Expr& a, const Expr& b) {
  if (a.form != b.form) return false;
  const auto is_object = [](const Expr& variable) {
    return variable.name == "self" || variable.name == "oldSelf";
  };
  if (a.is(ExprForm::variable)) return is_object(a) && is_object(b);
  if (a.is(ExprForm::literal)) return to_text(a) == to_text(b);
  return a.name == b.name && a.is_optional == b.is_optional &&
         std::ranges::equal(a.operands, b.operands, is_same_if_unchanged);
}

/// The order of `x` and `x`, or of `x` and `x + 1` and their like, on an update that changes nothing.
std::optional<std::strong_ordering> order_if_unchanged(const Expr& left, const Expr& right) {
  const auto split_offset = [](const Expr& expr) {
    const bool is_sum = (expr.is_call("+") || expr.is_call("-")) && expr.operands.size() == 2;
    const auto offset = is_sum ? integer_in(expr.operands[1]) : std::nullopt;
    return offset ? std::pair(&expr.operands.front(), expr.name == "+" ? *offset : -*offset)
                  : std::pair(&expr, std::int64_t{0});
  };
  const auto [a, a_offset] = split_offset(left);
  const auto [b, b_offset] = split_offset(right);
  return is_same_if_unchanged(*a, *b) ? std::optional(a_offset <=> b_offset) : std::nullopt;
}

/// Also through `allOf`, or through every branch of an `anyOf` or a `oneOf`.
bool always_requires(const Schema& schema, std::string_view name) {
  const auto by_branch = [&](const Schema& branch) { return always_requires(branch, name); };
  const auto by_all = [&](const std::vector<Schema>& branches) {
    return !branches.empty() && std::ranges::all_of(branches, by_branch);
  };
  const Combinators& combinators = *schema.combinators;
  return schema.is_required(name) || std::ranges::any_of(combinators.all_of, by_branch) ||
         by_all(combinators.any_of) || by_all(combinators.one_of);
}

}  // namespace

bool PartialEvaluator::Place::has_type(std::string_view type) const {
  return stored_under.schema().type == type && own.schema().type == type;
}

PartialEvaluator::PartialEvaluator(const Domain& domain, bool old_self_is_optional, Assumptions& assumptions,
                                   WorkMeter& meter)
    : domain_(domain), assumptions_(assumptions), meter_(meter) {
  scope_.emplace_back("self", Partial{.place = Place{&domain.own, domain.stored_under, domain.own}});
  if (old_self_is_optional && !domain.old_self_is_self) return;
  const void* root = domain.old_self_is_self ? &domain.own : &domain.stored_under;
  scope_.emplace_back("oldSelf", Partial{.place = Place{root, domain.stored_under, domain.own},
                                         .is_optional = old_self_is_optional});
}

Results PartialEvaluator::truth(const Expr& expr) {
  if (expr.is(ExprForm::conditional)) return conditional(expr, true).results;
  const bool was_in_doubt = assumptions_.has_open_question();
  const Results results = evaluate(expr).results;
  // In a loop, one text stands for a value of each item.
  const bool is_one_value = loop_depth_ == 0 || !domain_.is_for_proof;
  if ((results & may_be::value) != may_be::value || is_logical(expr) || !is_one_value) return results;
  if (!was_in_doubt && assumptions_.has_open_question()) return results;
  const Results answers =
      assumptions_.ask({.topic = Question::Topic::expression, .text = to_text(expr), .answers = results});
  return answers & results;
}

PartialEvaluator::Partial PartialEvaluator::evaluate(const Expr& expr) {
  meter_.spend(2);
  switch (expr.form) {
    case ExprForm::literal:
      if (expr.constant->is(Kind::boolean)) return {truth_of(expr.constant->as_bool())};
      return {.integer = integer_in(expr)};
    case ExprForm::variable: return variable(expr);
    case ExprForm::select:
    case ExprForm::has: return member(expr);
    case ExprForm::index: return index(expr);
    case ExprForm::logical_and: return {junction(expr, may_be::no)};
    case ExprForm::logical_or: return {junction(expr, may_be::yes)};
    case ExprForm::conditional: return conditional(expr, false);
    case ExprForm::comprehension: return loop(expr);
    default: return call(expr);
  }
}

PartialEvaluator::Partial PartialEvaluator::variable(const Expr& expr) const {
  for (const auto& [name, value] : scope_ | std::views::reverse) {
    if (name == expr.name) return value;
  }
  return {};
}

PartialEvaluator::Partial PartialEvaluator::member(const Expr& expr) {
  const Partial object = evaluate(expr.operands[0]);
  if (!includes(object.results, may_be::value)) return {object.results};
  const bool is_optional = object.is_optional || expr.is_optional;
  const std::optional<std::string> key = unescape_name(expr.name);
  const Schema* declared = key && object.place && object.place->has_type("object")
                               ? object.place->own.schema().property(*key)
                               : nullptr;
  if (declared == nullptr) {
    const Results results = may_be::value | errors_in(object.results) | unknown_error();
    return {.results = results, .is_optional = is_optional, .filled = may_be::value};
  }

  const Place& parent = *object.place;
  const FieldId id{parent.root, declared};
  const Results present = only_if(includes(object.filled, may_be::yes), presence(parent, *key, id)) |
                          (object.filled & may_be::no);
  if (expr.is(ExprForm::has)) return {static_cast<Results>(present | errors_in(object.results))};
  Partial field{.results = errors_in(object.results), .is_optional = is_optional};
  if (const auto stored_under = parent.stored_under.member(*key)) {
    field.place = Place{parent.root, *stored_under, *parent.own.member(*key)};
  }
  if (is_optional) field.filled = present;
  field.results |= only_if(is_optional || includes(present, may_be::yes), may_be::value);
  if (!is_optional && includes(present, may_be::no)) {
    field.results |= id == watched_ ? may_be::watched_error : may_be::error;
    optional_reads_.push_back({&expr, id});
  }
  return field;
}

Results PartialEvaluator::presence(const Place& object, std::string_view name, FieldId id) {
  if (object.own.is_resource() && is_resource_field(name) && (name != "metadata" || !domain_.is_for_proof)) {
    return may_be::yes;
  }
  const bool has_default = id.schema->default_value != nullptr;
  const auto stored_under = object.stored_under.member(name);
  if (!stored_under) return truth_of(has_default);
  // A null counts as absent, and a create may drop `status`.
  const bool can_vanish = domain_.is_for_proof &&
                          (stored_under->schema().nullable || (object.own.is_resource() && name == "status"));
  if (!can_vanish && (has_default || always_requires(object.stored_under.schema(), name))) return may_be::yes;
  return assumptions_.ask({.topic = Question::Topic::presence, .field = id});
}

PartialEvaluator::Partial PartialEvaluator::index(const Expr& expr) {
  const std::array operands{evaluate(expr.operands[0]), evaluate(expr.operands[1])};
  Partial element = strict(operands);
  element.is_optional = operands[0].is_optional || expr.is_optional;
  element.filled = element.is_optional ? may_be::value : may_be::yes;
  if (!domain_.is_for_proof && operands[0].filled == may_be::yes)
    element.place = element_of(operands[0], expr);
  return element;
}

/// For a proof, one item of which nothing else assumes anything stands for them all.
std::optional<PartialEvaluator::Place> PartialEvaluator::element_of(const Partial& container,
                                                                    const Expr& user) const {
  if (!container.place) return std::nullopt;
  const auto& [root, stored_under, own] = *container.place;
  const void* own_root = domain_.is_for_proof ? &user : root;
  std::optional<Place> element;
  if (container.place->has_type("array")) {
    element = Place{own_root, stored_under.items(), own.items()};
  } else if (stored_under.schema().additional_properties && own.schema().additional_properties) {
    element = Place{own_root, *stored_under.other_members(), *own.other_members()};
  }
  return element && !element->stored_under.schema().nullable ? element : std::nullopt;
}

/// A deciding operand on either side wins over an error.
Results PartialEvaluator::junction(const Expr& expr, Results deciding) {
  Results undecided = may_be::value ^ deciding;
  Results results = 0;
  for (const Expr& operand : expr.operands) {
    const Results one = truth(operand);
    if (one == deciding) return deciding;
    undecided &= one;
    results |= one & (deciding | may_be::any_error);
  }
  return results | undecided;
}

PartialEvaluator::Partial PartialEvaluator::conditional(const Expr& expr, bool is_boolean) {
  const Results condition = truth(expr.operands[0]);
  const auto branch = [&](Results when, const Expr& operand) {
    if (!includes(condition, when)) return Partial{.results = 0};
    return is_boolean ? Partial{truth(operand)} : evaluate(operand);
  };
  const Partial first = branch(may_be::yes, expr.operands[1]);
  const Partial second = branch(may_be::no, expr.operands[2]);
  if (condition == may_be::yes || condition == may_be::no) return condition == may_be::yes ? first : second;
  return {.results = static_cast<Results>(first.results | second.results | errors_in(condition)),
          .is_optional = first.is_optional || second.is_optional,
          .filled = may_be::value};
}

PartialEvaluator::Partial PartialEvaluator::call(const Expr& expr) {
  if (expr.is_call("!")) {
    const Results inner = truth(expr.operands[0]);
    return {static_cast<Results>(errors_in(inner) | only_if(includes(inner, may_be::yes), may_be::no) |
                                 only_if(includes(inner, may_be::no), may_be::yes))};
  }
  if (is_comparison(expr)) return comparison(expr);
  if (expr.is_method &&
      (expr.name == "hasValue" || expr.name == "value" || expr.name == "orValue" || expr.name == "or")) {
    return optional_method(expr);
  }
  if (expr.is_call("size") && expr.operands.size() == 1 && expr.operands[0].macro == Macro::filter) {
    if (const auto count = count_true_items(expr.operands[0])) return *count;
  }
  std::vector<Partial> operands;
  operands.reserve(expr.operands.size());
  for (const Expr& operand : expr.operands) operands.push_back(evaluate(operand));
  if (expr.is_call("+") && operands[0].integer && operands[1].integer) {
    return {.integer = *operands[0].integer + *operands[1].integer};
  }
  return strict(operands);
}

PartialEvaluator::Partial PartialEvaluator::optional_method(const Expr& expr) {
  Partial optional = evaluate(expr.operands[0]);
  if (!includes(optional.results, may_be::value)) return {optional.results};
  if (!optional.is_optional) return strict(std::span(&optional, 1));
  if (expr.name == "hasValue") return {static_cast<Results>(optional.filled | errors_in(optional.results))};
  optional.is_optional = expr.name == "or";
  if (optional.filled == may_be::yes) return optional;
  Partial otherwise = expr.operands.size() == 2 ? evaluate(expr.operands[1]) : Partial{may_be::error};
  if (optional.filled == may_be::no && errors_in(optional.results) == 0) return otherwise;
  return {.results = static_cast<Results>(optional.results | otherwise.results),
          .is_optional = optional.is_optional,
          .filled = may_be::value};
}

/// An operation that is not understood, and that fails if an operand does.
PartialEvaluator::Partial PartialEvaluator::strict(std::span<const Partial> operands) const {
  Results results = may_be::value | unknown_error();
  for (const Partial& operand : operands) {
    results |= errors_in(operand.results);
    if (!includes(operand.results, may_be::value)) return {errors_in(results)};
  }
  return {results};
}

PartialEvaluator::Partial PartialEvaluator::comparison(const Expr& expr) {
  const Expr& left = expr.operands[0];
  const Expr& right = expr.operands[1];
  const bool of_booleans = looks_boolean(left) || looks_boolean(right);
  const auto operand = [&](const Expr& side) {
    if (!of_booleans) return evaluate(side);
    const Results results = truth(side);
    const bool is_known = results == may_be::yes || results == may_be::no;
    return Partial{.results = results,
                   .integer = is_known ? std::optional(results == may_be::yes ? 1 : 0) : std::nullopt};
  };
  const std::array operands{operand(left), operand(right)};
  if (operands[0].integer && operands[1].integer) {
    return {truth_of(*compare_by_sign(expr.name, *operands[0].integer <=> *operands[1].integer))};
  }
  const Results unknown = strict(operands).results;
  if (!includes(unknown, may_be::value)) return {unknown};
  const Results errors = errors_in(operands[0].results | operands[1].results);
  if (const auto order = domain_.old_self_is_self ? order_if_unchanged(left, right) : std::nullopt) {
    return {static_cast<Results>(truth_of(*compare_by_sign(expr.name, *order)) | errors)};
  }
  const auto answers = compare_with_constant(left, expr.name, right);
  return {answers ? static_cast<Results>(*answers | errors) : unknown};
}

/// For `x SIGN 5`, `size(x) SIGN 5` and `x == 'a'`, where `x` is a value of the object.
std::optional<Results> PartialEvaluator::compare_with_constant(const Expr& subject, std::string_view sign,
                                                               const Expr& constant) {
  const bool is_size = subject.is_call("size") && subject.operands.size() == 1;
  const Expr& named = is_size ? subject.operands[0] : subject;
  if (!constant.is(ExprForm::literal) || !qualified_name(named)) return std::nullopt;
  const Partial value = evaluate(named);
  if (!value.place || value.is_optional) return std::nullopt;
  const Place& place = *value.place;
  const bool is_text = place.has_type("string") && place.own.schema().format.empty();
  const bool has_size = is_text || place.has_type("array") || place.own.schema().additional_properties;

  Question question{
      .topic = is_size ? Question::Topic::size : Question::Topic::value, .field = place.id(), .sign = sign};
  if (const auto number = integer_in(constant); number && (is_size ? has_size : place.has_type("integer"))) {
    question.constant = *number;
  } else if (!is_size && is_text && constant.constant->is(Kind::string) && (sign == "==" || sign == "!=")) {
    question.constant = constant.constant->text();
  } else {
    return std::nullopt;
  }
  return assumptions_.ask(std::move(question),
                          domain_.trusts_limits ? &place.stored_under.schema() : nullptr);
}

/// For the loops by which rules count the members of a union: `[has(self.a), has(self.b)].filter(x, x ==
/// true)`.
std::optional<PartialEvaluator::Partial> PartialEvaluator::count_true_items(const Expr& loop) {
  if (!loop.range().is(ExprForm::list) || loop.has_two_variables()) return std::nullopt;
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
  const bool unwraps = expr.macro == Macro::opt_map || expr.macro == Macro::opt_flat_map;
  const bool binds_keys =
      !unwraps && !expr.has_two_variables() && !(range.place && range.place->has_type("array"));
  const Partial item{.place = unwraps ? range.place : binds_keys ? std::nullopt : element_of(range, expr)};

  const std::size_t outer_size = scope_.size();
  scope_.emplace_back(expr.variables[0], expr.has_two_variables() ? Partial() : item);
  if (expr.has_two_variables()) scope_.emplace_back(expr.variables[1], item);
  ++loop_depth_;
  const bool has_item = includes(range.filled, may_be::yes);
  const Results kept = !has_item ? 0 : expr.predicate() != nullptr ? truth(*expr.predicate()) : may_be::yes;
  Results errors = errors_in(range.results | kept);
  if (expr.transform() != nullptr && includes(kept, may_be::yes))
    errors |= errors_in(evaluate(*expr.transform()).results);
  --loop_depth_;
  scope_.resize(outer_size);

  const bool may_be_empty = domain_.is_for_proof || includes(range.filled, may_be::no);
  if (!range.place) errors |= unknown_error();
  if (expr.macro == Macro::all || expr.macro == Macro::exists ||
      (expr.macro == Macro::exists_one && !domain_.is_for_proof)) {
    return {static_cast<Results>(kept | errors | only_if(may_be_empty, truth_of(expr.macro == Macro::all)))};
  }
  const bool can_succeed = may_be_empty || includes(kept, may_be::value);
  Partial result{
      .results = static_cast<Results>(only_if(can_succeed, may_be::value) | errors | unknown_error()),
      .is_optional = unwraps,
      .filled = may_be::value};
  if (expr.macro == Macro::filter && !domain_.is_for_proof) {
    result.place = range.place;
    result.filled = (kept & may_be::value) | (range.filled & may_be::no);
  }
  return result;
}

}  // namespace crdgate::cel
