#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/numbers.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

constexpr Rule enum_unsatisfiable{
    "enum-unsatisfiable",
    Category::defect,
    Severity::error,
    "No value in an `enum` satisfies the rest of its schema.",
    "The field can never be set. "
    "The usual cause is an unquoted `on`, `off`, `yes` or `no`, which YAML reads as a boolean.",
    {.bad = R"(
type: string
enum: [true, false]
)",
     .good = R"(
type: string
enum: ['true', 'false']
)"},
};

constexpr Rule enum_value_wrong_type{
    "enum-value-wrong-type",
    Category::defect,
    Severity::warning,
    "Some values in an `enum` are not of the field's type.",
    "Those values are always refused. The others still work.",
    {.bad = R"(
type: string
enum: [auto, false]
)",
     .good = R"(
type: string
enum: [auto, 'off']
)"},
};

constexpr Rule bounds_unsatisfiable{
    "bounds-unsatisfiable",
    Category::defect,
    Severity::error,
    "No value lies within a field's bounds.",
    "The field can never be set. For an object, required and defaulted fields count towards `maxProperties`.",
    {.bad = R"(
type: integer
minimum: 10
maximum: 1
)",
     .good = R"(
type: integer
minimum: 1
maximum: 1
)"},
};

constexpr Rule bound_overflows{
    "bound-overflows",
    Category::defect,
    Severity::warning,
    "A `maximum` is 2^63 - 1 or more.",
    "The API server stores bounds as doubles, and converts them back to compare an integer. "
    "On amd64 this one wraps to the most negative integer, and every ordinary value is refused.",
    {.bad = R"(
type: integer
maximum: 9223372036854775807
)",
     .good = R"(
type: integer
maximum: 9007199254740991
)"},
};

constexpr Rule combinator_unsatisfiable{
    "combinator-unsatisfiable",
    Category::defect,
    Severity::warning,
    "No value can satisfy an `allOf`, `anyOf`, `oneOf` or `not`.",
    "Combinators see a value after pruning and defaulting: a defaulted field is always present, "
    "and an undeclared one is always absent.",
    {.bad = R"(
type: object
oneOf:
  - required: [a]
  - required: [b]
properties:
  a: {type: string, default: x}
  b: {type: string, default: z}
)",
     .good = R"(
type: object
oneOf:
  - required: [a]
  - required: [b]
properties:
  a: {type: string}
  b: {type: string}
)"},
};

constexpr Rule branch_unreachable{
    "branch-unreachable",
    Category::defect,
    Severity::warning,
    "A default makes one branch of a `oneOf` match always.",
    "An object that chooses another branch then matches two, and is refused.",
    {.bad = R"(
type: object
oneOf:
  - required: [a]
  - required: [b]
properties:
  a: {type: string, default: x}
  b: {type: string}
)",
     .good = R"(
type: object
anyOf:
  - required: [a]
  - required: [b]
properties:
  a: {type: string, default: x}
  b: {type: string}
)"},
};

bool is_of_type(const Value& value, const PruningView& view) {
  switch (value.kind()) {
    case Value::Kind::null: return false;
    case Value::Kind::boolean: return view.may_be("boolean");
    case Value::Kind::integer: return view.may_be("integer");
    case Value::Kind::real:
      return view.may_be(std::trunc(value.number()) == value.number() ? "integer" : "number");
    case Value::Kind::string: return view.may_be("string");
    case Value::Kind::array: return view.may_be("array");
    case Value::Kind::object: return view.may_be("object");
  }
  return false;
}

/// Returns false if the enum leaves no value.
bool check_enum(RuleContext& in, const Node& node) {
  const auto values = node.schema.enumeration;
  if (values.empty()) return true;
  const auto fits = [&](const Value& value) { return is_of_type(value, *node.pruning); };
  const auto wrong_type_value =
      std::ranges::find_if(values, [&](const Value& value) { return !value.is_null() && !fits(value); });
  const bool usable = std::ranges::any_of(
      values, [&](const Value& value) { return fits(value) && in.validator.accepts(value, node.schema); });
  const bool suits_items = node.schema.items && std::ranges::any_of(values, [&](const Value& value) {
                             return is_of_type(value, node.pruning->items());
                           });
  const std::string type_fix =
      suits_items ? "Move the enum under items, where it applies to each item."
                  : "Write the values in the field's type, with quotes around a word such as on or no.";
  if (!usable) {
    in.flag(
        enum_unsatisfiable, node.place(Keyword::enumeration),
        fmt::format("no value in the enum satisfies the field's {}, so every object that sets it is refused",
                    wrong_type_value != values.end() ? "type" : "other constraints"),
        wrong_type_value != values.end() ? type_fix : "Correct the enum, or the constraints beside it.");
  } else if (wrong_type_value != values.end()) {
    in.flag(enum_value_wrong_type, node.place(Keyword::enumeration),
            fmt::format("the enum holds {}, which is {} and is always refused",
                        printable(shorten(to_json(*wrong_type_value), shown_length::word)),
                        describe(wrong_type_value->kind())),
            type_fix);
  }
  return usable;
}

/// Generators write an `allOf` when both a field and its type have a marker. Returns false if that leaves no
/// value.
bool check_enum_in_all_of(RuleContext& in, const Node& node) {
  const auto& branches = node.schema.combinators->all_of;
  const auto listing =
      std::ranges::find_if(branches, [](const Schema& branch) { return !branch.enumeration.empty(); });
  if (!node.schema.enumeration.empty() || listing == branches.end()) return true;
  if (std::ranges::any_of(listing->enumeration,
                          [&](const Value& value) { return in.validator.accepts(value, node.schema); }))
    return true;
  in.flag(enum_unsatisfiable, node.place(Keyword::all_of),
          "no value of the enum in this allOf satisfies the rest of it, "
          "so every object that sets the field is refused",
          "Keep one enum. With a generator, look for a marker on both the field and its type.");
  return false;
}

void check_bounds_against_format(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  for (const auto& [keyword, bound] : {std::pair{Keyword::minimum, s.bounds->minimum},
                                       {Keyword::maximum, s.bounds->maximum},
                                       {Keyword::multiple_of, s.bounds->multiple_of}}) {
    if (!bound || s.int_or_string || NumberType{s.type, s.format}.holds(*bound)) continue;
    const bool is_narrow = s.format == "int32" || s.format == "float";
    in.flag(bound_outside_format, node.place(keyword),
            fmt::format("{} {} is no {}, so from Kubernetes 1.36 every object that sets the field is refused",
                        name_of(keyword), *bound, is_narrow ? s.format : "int64"),
            is_narrow ? fmt::format("Use format: {}, or a bound that fits.",
                                    s.format == "int32" ? "int64" : "double")
                      : "Use a whole number that fits, or remove the bound.");
  }
}

void check_one_of_branches(RuleContext& in, const Node& node, const StoredValues& values) {
  const Schema& s = node.schema;
  const auto& branches = s.combinators->one_of;
  if (s.defaulted_properties.empty() || branches.size() < 2) return;
  const auto always = std::ranges::find_if(
      branches, [&](const Schema& branch) { return in.prover.always_meet(values, branch).has_value(); });
  if (always == branches.end()) return;
  const auto defaulted =
      std::ranges::find_if(always->required, [&](std::string_view name) { return !s.is_required(name); });
  if (defaulted == always->required.end()) return;
  in.flag(
      branch_unreachable, node.place(Keyword::one_of),
      fmt::format("{} has a default, so its branch of this oneOf always matches, and no other can be chosen",
                  quote(*defaulted)),
      "Remove the default, and let the controller fill it in.");
}

std::optional<std::string> count_conflict(const CountRange& range, std::string_view noun) {
  if (!range.max || *range.max >= std::max<std::int64_t>(range.min.value_or(0), 0)) return std::nullopt;
  return *range.max < 0 ? fmt::format("max{} is negative", noun)
                        : fmt::format("min{0} {1} is above max{0} {2}", noun, *range.min, *range.max);
}

std::optional<std::string> number_conflict(std::string_view type, const Bounds& b) {
  const bool is_integer = type == "integer";
  if (b.multiple_of && (*b.multiple_of <= 0 || (is_integer && *b.multiple_of < 1))) {
    return fmt::format("multipleOf {} refuses every {}", *b.multiple_of, type);
  }
  if (!b.minimum || !b.maximum) return std::nullopt;
  bool empty =
      *b.minimum > *b.maximum || (*b.minimum == *b.maximum && (b.exclusive_minimum || b.exclusive_maximum));
  if (is_integer) {
    // Against an integer, the server truncates each bound.
    const double step = std::trunc(b.multiple_of.value_or(1));
    const double least = std::trunc(*b.minimum) + (b.exclusive_minimum ? 1 : 0);
    empty = std::ceil(least / step) * step > std::trunc(*b.maximum) - (b.exclusive_maximum ? 1 : 0);
  }
  if (!empty) return std::nullopt;
  return fmt::format("no {} fits between minimum {} and maximum {}{}", type, *b.minimum, *b.maximum,
                     b.multiple_of ? " as a multiple of multipleOf" : "");
}

std::optional<std::string> property_conflict(const PruningView& view) {
  const Schema& s = view.schema();
  const CountRange& count = s.bounds->property_count;
  const auto is_only_defaulted = [&](const Property& p) {
    return p.schema.default_value != nullptr && !s.is_required(p.name);
  };
  if (auto conflict = count_conflict(count, "Properties")) return conflict;
  if (count.max) {
    const auto always = std::ssize(s.required) + std::ranges::count_if(s.properties, is_only_defaulted);
    if (always > *count.max) {
      return fmt::format("{} fields are required or defaulted, but maxProperties is {}", always, *count.max);
    }
  }
  if (count.min > std::ssize(s.properties) && !view.other_members() && !view.is_resource()) {
    return fmt::format("minProperties is {}, but the object keeps only {}", *count.min,
                       count_of(s.properties.size(), "field"));
  }
  return std::nullopt;
}

/// Returns false if the bounds leave no value.
bool check_bounds(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  const bool is_number = s.type == "integer" || s.type == "number";
  const auto conflict = is_number            ? number_conflict(s.type, *s.bounds)
                        : s.type == "string" ? count_conflict(s.bounds->length, "Length")
                        : s.type == "array"  ? count_conflict(s.bounds->item_count, "Items")
                        : s.type == "object" ? property_conflict(*node.pruning)
                                             : std::nullopt;
  if (conflict) {
    in.flag(bounds_unsatisfiable, node.place(),
            *conflict + ", so every object that sets the field is refused", "Correct the bounds.");
  } else if (is_number && s.bounds->maximum >= 0x1p63) {
    in.flag(bound_overflows, node.place(Keyword::maximum),
            "the maximum overflows in the API server, which on amd64 then refuses every integer here",
            "Remove it, or lower it to 9007199254740991.");
  }
  return !conflict;
}

void check_combinators(RuleContext& in, const Node& node) {
  constexpr std::array combinators{Keyword::all_of, Keyword::any_of, Keyword::one_of, Keyword::negation};
  const Schema& s = node.schema;
  if (std::ranges::none_of(combinators, [&](Keyword keyword) { return s.has(keyword); })) return;
  const StoredValues values = StoredValues::before_combinators(*node.pruning, in.meter);
  const auto* unsatisfiable = std::ranges::find_if(combinators, [&](Keyword keyword) {
    return s.has(keyword) && in.prover.never_meet(values, s, keyword);
  });
  if (unsatisfiable == combinators.end()) return check_one_of_branches(in, node, values);
  in.flag(
      combinator_unsatisfiable, node.place(*unsatisfiable),
      fmt::format("no value can satisfy this {}, so every object that sets the field is refused",
                  name_of(*unsatisfiable)),
      "Check its branches against the required, defaulted and declared fields, and the bounds beside it.");
}

void check_satisfiability(RuleContext& in, const Node& node) {
  if (node.in_combinator() || !node.version.served) return;
  const bool enum_has_value = check_enum(in, node) && check_enum_in_all_of(in, node);
  const bool bounds_have_value = check_bounds(in, node);
  check_bounds_against_format(in, node);
  // Where no value is left, anything can be proved of the combinators.
  if (enum_has_value && bounds_have_value) check_combinators(in, node);
}

}  // namespace

constexpr Rule bound_outside_format{
    "bound-outside-format",
    Category::defect,
    Severity::warning,
    "A number's bound lies outside the range of its `format`, as generators write it for a `uint32`.",
    "From 1.36 the API server refuses every value of the field. "
    "It is an error if the cluster, or the release that you name, is 1.36 or later.",
    {.bad = R"(
type: integer
format: int32
maximum: 4294967295
)",
     .good = R"(
type: integer
format: int64
maximum: 4294967295
)"},
};

const RuleGroup satisfiability_rules{
    .title = "Unsatisfiable constraints",
    .rules = {&enum_unsatisfiable, &enum_value_wrong_type, &bounds_unsatisfiable, &bound_overflows,
              &bound_outside_format, &combinator_unsatisfiable, &branch_unreachable},
    .check_node = check_satisfiability};

}  // namespace crdgate
