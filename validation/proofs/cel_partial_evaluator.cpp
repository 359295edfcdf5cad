#include "validation/proofs/cel_partial_evaluator.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "validation/proofs/cel_results.hpp"
#include "validation/proofs/implied_bounds.hpp"

namespace crdgate::cel {
namespace {

using ExprForm = Expr::Form;

/// The addresses are the roots of `self` and `oldSelf`, so that all the rules of a search name a value alike.
constexpr std::array<char, 2> object_roots{};
constexpr const char& self_root = object_roots[0];
constexpr const char& old_self_root = object_roots[1];

/// Far enough from overflow to be added up and compared with its neighbours.
constexpr std::int64_t largest_known_integer = std::int64_t{1} << 40U;

bool is_comparison(const Expr& expr) {
  return expr.is(ExprForm::call) && compare_by_sign(expr.name, std::strong_ordering::equal).has_value();
}

/// The results of `&&`, `||`, `!` and `?:` follow from those of their operands, so no question is asked of
/// them.
bool is_logical(const Expr& expr) {
  return expr.is(ExprForm::logical_and) || expr.is(ExprForm::logical_or) || expr.is_call("!") ||
         expr.is(ExprForm::conditional);
}

bool looks_boolean(const Expr& expr) {
  return expr.is(ExprForm::has) || (is_logical(expr) && !expr.is(ExprForm::conditional)) ||
         is_comparison(expr) || (expr.is(ExprForm::literal) && expr.constant->is(Kind::boolean));
}

/// Whether the expression hands on a value from elsewhere. That may be a null, or have a dynamic type, even
/// where the type checker lets it stand for a boolean.
bool passes_a_value_on(const Expr& expr) {
  return expr.is(ExprForm::variable) || expr.is(ExprForm::select) || expr.is(ExprForm::index) ||
         expr.is(ExprForm::conditional) || expr.is_call("dyn") || expr.is_call("value") ||
         expr.is_call("orValue");
}

std::optional<std::int64_t> integer_in(const Expr& expr) {
  if (!expr.is(ExprForm::literal) || !expr.constant->is(Kind::integer)) return std::nullopt;
  const std::int64_t number = expr.constant->as_int();
  return number > -largest_known_integer && number < largest_known_integer ? std::optional(number)
                                                                           : std::nullopt;
}

/// A string, a known integer, or a list of one or the other that is not empty. Null for anything else.
Json constant_in(const Expr& expr) {
  if (const auto number = integer_in(expr)) return *number;
  if (expr.is(ExprForm::literal) && expr.constant->is(Kind::string)) return expr.constant->text();
  if (!expr.is(ExprForm::list)) return {};
  Json list;
  for (const Expr& operand : expr.operands) {
    Json item = constant_in(operand);
    const bool is_like_the_first = list.is_null() || item.kind() == list.items().front().kind();
    if (item.is_null() || item.is_array() || !is_like_the_first) return {};
    list.push(std::move(item));
  }
  return list;
}

bool is_about_strings(const Question& question) {
  return (question.constant.is_array() ? question.constant.items().front() : question.constant).is_string();
}

/// The sign that compares the same two operands in the other order.
std::string_view mirrored(std::string_view sign) {
  return sign == "<" ? ">" : sign == "<=" ? ">=" : sign == ">" ? "<" : sign == ">=" ? "<=" : sign;
}

/// Whether two expressions are the same once `oldSelf` is read as `self`.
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

}  // namespace

bool PartialEvaluator::Place::has_type(std::string_view type) const {
  return stored_under.schema().type == type && own.schema().type == type;
}

PartialEvaluator::PartialEvaluator(const Domain& domain, bool old_self_is_optional, Assumptions& assumptions,
                                   WorkMeter& meter)
    : domain_(domain), assumptions_(assumptions), meter_(meter) {
  scope_.emplace_back("self", Partial{.place = Place{&self_root, domain.stored_under, domain.own}});
  if (old_self_is_optional && !domain.old_self_is_self) return;
  const void* root = domain.old_self_is_self ? &self_root : &old_self_root;
  scope_.emplace_back("oldSelf", Partial{.place = Place{root, domain.stored_under, domain.own},
                                         .is_optional = old_self_is_optional});
}

Results PartialEvaluator::truth(const Expr& expr) {
  if (expr.is(ExprForm::conditional)) return conditional(expr, true).results;
  const bool was_in_doubt = assumptions_.has_open_question();
  const Partial value = evaluate(expr);
  const Results results = value.results | only_if(may_be_no_boolean(expr, value), may_be::error);
  if ((results & may_be::value) != may_be::value || is_logical(expr)) return results;
  if (!was_in_doubt && assumptions_.has_open_question()) return results;
  return assumptions_.ask({.topic = Question::Topic::expression, .text = text_of(expr), .answers = results}) &
         results;
}

bool PartialEvaluator::may_be_no_boolean(const Expr& expr, const Partial& value) const {
  return domain_.is_for_proof && passes_a_value_on(expr) &&
         (value.results & may_be::value) == may_be::value &&
         !(value.place && value.place->has_type("boolean"));
}

/// In a loop the same words have another value for each item, so the text names the item.
std::string PartialEvaluator::text_of(const Expr& expr) {
  std::string text = domain_.is_for_proof ? canonical_text(expr, aliases_) : to_text(expr);
  meter_.spend(text.size() / 4);
  return text;
}

PartialEvaluator::Partial PartialEvaluator::evaluate(const Expr& expr) {
  meter_.spend(2);
  switch (expr.form) {
    case ExprForm::literal:
      if (expr.constant->is(Kind::boolean)) return {truth_of(expr.constant->as_bool())};
      if (expr.constant->is(Kind::string)) return {.text = expr.constant->text()};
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
  const auto answer = [&](Results present) {
    return Partial{static_cast<Results>(present | errors_in(object.results))};
  };
  if (object.is_optional && object.filled == may_be::no) {
    return expr.is(ExprForm::has)
               ? answer(may_be::no)
               : Partial{.results = object.results, .is_optional = true, .filled = may_be::no};
  }
  if (expr.is(ExprForm::has) && object.place && always_has_key(*object.place, expr.name))
    return answer(object.filled);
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
  if (expr.is(ExprForm::has)) return answer(present);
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

bool PartialEvaluator::always_has_key(const Place& map, std::string_view key) {
  const auto is_map = [](const PruningView& view) {
    const Schema& schema = view.schema();
    return schema.properties.empty() && schema.additional_properties &&
           !schema.additional_properties->nullable;
  };
  return map.has_type("object") && is_map(map.stored_under) && is_map(map.own) && !map.own.is_resource() &&
         StoredValues(map.stored_under).presence_of(key, meter_) == Presence::always;
}

Results PartialEvaluator::presence(const Place& object, std::string_view name, FieldId id) {
  if (object.own.is_resource() && is_resource_field(name) && (name != "metadata" || !domain_.is_for_proof)) {
    return may_be::yes;
  }
  const auto stored_under = object.stored_under.member(name);
  if (!stored_under) return truth_of(id.schema->default_value != nullptr && !domain_.is_old_rule);
  const bool has_default =
      (domain_.is_old_rule ? stored_under->schema() : *id.schema).default_value != nullptr;
  // A null counts as absent, and a create may drop `status`.
  const bool may_be_null = stored_under->schema().nullable;
  const bool can_vanish =
      domain_.is_for_proof && (may_be_null || (object.own.is_resource() && name == "status"));
  if (!can_vanish &&
      (has_default || StoredValues(object.stored_under).presence_of(name, meter_) == Presence::always)) {
    return may_be::yes;
  }
  return assumptions_.ask({.topic = Question::Topic::presence, .field = id});
}

PartialEvaluator::Partial PartialEvaluator::index(const Expr& expr) {
  const std::array operands{evaluate(expr.operands[0]), evaluate(expr.operands[1])};
  Partial element = strict(operands);
  element.is_optional = operands[0].is_optional || expr.is_optional;
  element.filled = element.is_optional ? may_be::value : may_be::yes;
  if (!domain_.is_for_proof && operands[0].filled == may_be::yes)
    element.place = element_of(operands[0], nullptr);
  return element;
}

std::optional<PartialEvaluator::Place> PartialEvaluator::element_of(const Partial& container,
                                                                    const void* root) {
  if (!container.place) return std::nullopt;
  const auto& [container_root, stored_under, own] = *container.place;
  const void* own_root = root != nullptr ? root : container_root;
  std::optional<Place> element;
  if (container.place->has_type("array")) {
    element = Place{own_root, stored_under.items(), own.items()};
  } else if (stored_under.schema().additional_properties && own.schema().additional_properties) {
    element = Place{own_root, *stored_under.other_members(), *own.other_members()};
  }
  return element && !element->stored_under.schema().nullable ? element : std::nullopt;
}

Results PartialEvaluator::junction(const Expr& expr, Results deciding) {
  return join(expr.operands, deciding, [&](const Expr& operand) { return truth(operand); });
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
  if (expr.is_call("in") && domain_.is_for_proof) {
    if (const auto answers = compare_with_constant(expr.operands[0], expr.name, expr.operands[1]))
      return {*answers};
  }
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
  if (expr.is_call("size") && operands.size() == 1 && operands[0].is_empty &&
      errors_in(operands[0].results) == 0) {
    return {.integer = 0};
  }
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
    // `null == true` and `null == false` are both false.
    if (const Partial value = passes_a_value_on(side) ? evaluate(side) : Partial();
        may_be_no_boolean(side, value)) {
      return Partial{value.results};
    }
    const Results results = truth(side);
    const bool is_known = results == may_be::yes || results == may_be::no;
    return Partial{.results = results,
                   .integer = is_known ? std::optional(results == may_be::yes ? 1 : 0) : std::nullopt};
  };
  const std::array operands{operand(left), operand(right)};
  if (operands[0].integer && operands[1].integer) {
    return {truth_of(*compare_by_sign(expr.name, *operands[0].integer <=> *operands[1].integer))};
  }
  if (operands[0].text && operands[1].text)
    return {truth_of(*compare_by_sign(expr.name, *operands[0].text <=> *operands[1].text))};
  const Results unknown = strict(operands).results;
  if (!includes(unknown, may_be::value)) return {unknown};
  const Results errors = errors_in(operands[0].results | operands[1].results);
  if (const auto order = domain_.old_self_is_self ? order_if_unchanged(left, right) : std::nullopt) {
    return {static_cast<Results>(truth_of(*compare_by_sign(expr.name, *order)) | errors)};
  }
  const auto answers = left.is(ExprForm::literal) ? compare_with_constant(right, mirrored(expr.name), left)
                                                  : compare_with_constant(left, expr.name, right);
  return {answers.value_or(unknown)};
}

/// For `x SIGN 5`, `size(x) SIGN 5`, `x == 'a'` and `x in ['a', 'b']`.
std::optional<Results> PartialEvaluator::compare_with_constant(const Expr& subject, std::string_view sign,
                                                               const Expr& constant) {
  const bool is_size = subject.is_call("size") && subject.operands.size() == 1;
  const Expr& named = is_size ? subject.operands[0] : subject;
  Question question{.topic = is_size ? Question::Topic::size : Question::Topic::value,
                    .sign = sign,
                    .constant = constant_in(constant)};
  if (question.constant.is_null() || question.constant.is_array() != (sign == "in")) return std::nullopt;
  const bool of_strings = is_about_strings(question);
  if (of_strings && (is_size || (sign != "==" && sign != "!=" && sign != "in"))) return std::nullopt;
  if (!domain_.is_for_proof && !qualified_name(named)) return std::nullopt;
  // Each constant is a candidate, which is compared with each other one.
  meter_.spend(question.constant.items().size() * question.constant.items().size() / 8);

  const Partial value = evaluate(named);
  if (!includes(value.results, may_be::value)) return value.results;
  if (value.is_optional) return std::nullopt;
  if (const auto answers = value.place ? ask_about_place(*value.place, question) : std::nullopt)
    return *answers | errors_in(value.results);
  // A size is always an integer, and a value of any type is one of the listed strings or none.
  if (!domain_.is_for_proof || !(is_size || (of_strings && sign == "in"))) return std::nullopt;
  return ask_about_text(named, is_size ? value.results | may_be::error : value.results, std::move(question));
}

/// Nothing if the value at the place is not of the type that the comparison is for.
std::optional<Results> PartialEvaluator::ask_about_place(const Place& place, Question question) {
  const bool is_text = place.has_type("string") && place.own.schema().format.empty();
  const bool has_size = is_text || place.has_type("array") || place.own.schema().additional_properties;
  const bool fits = question.topic == Question::Topic::size ? has_size
                    : is_about_strings(question)            ? is_text
                                                            : place.has_type("integer");
  if (!fits) return std::nullopt;
  question.field = place.id();
  const AllowedValues allowed = allowed_at(place, question.topic);
  meter_.spend(allowed.enumeration.size() / 8);
  return assumptions_.ask(std::move(question), allowed);
}

/// A comparison of something that is known only by its text. `results` tells whether that can fail.
Results PartialEvaluator::ask_about_text(const Expr& subject, Results results, Question question) {
  const bool is_size = question.topic == Question::Topic::size;
  question.text = text_of(subject);
  const Results exists = errors_in(results) == 0
                             ? may_be::yes
                             : assumptions_.ask({.topic = Question::Topic::expression,
                                                 .text = (is_size ? "@size " : "@value ") + question.text,
                                                 .answers = may_be::yes | may_be::error});
  if (!includes(exists, may_be::yes)) return exists;
  return errors_in(exists) | assumptions_.ask(std::move(question),
                                              is_size ? AllowedValues{.range = {.min = 0}} : AllowedValues());
}

/// A value that only a new default brings need not meet these limits. The change of that default is tried on
/// the objects, with every rule that sees it.
AllowedValues PartialEvaluator::allowed_at(const Place& place, Question::Topic topic) {
  const StoredValues values(place.stored_under);
  const auto count = place.has_type("string")  ? &Bounds::length
                     : place.has_type("array") ? &Bounds::item_count
                                               : &Bounds::property_count;
  if (topic == Question::Topic::size) return {.range = implied_count(values, count, meter_)};
  return {place.stored_under.schema().enumeration,
          place.has_type("string") ? implied_count(values, count, meter_) : implied_integers(values, meter_)};
}

}  // namespace crdgate::cel
