#include "validation/objects/keyword_walk.hpp"

#include <utility>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/formats.hpp"
#include "validation/formats/numbers.hpp"
#include "validation/objects/keyword_details.hpp"
#include "validation/objects/list_types.hpp"
#include "validation/objects/metadata.hpp"

namespace crdgate {
namespace {

bool is_of_type(const Value& value, std::string_view type) {
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: return type == "boolean";
    case Value::Kind::integer: return type == "integer" || type == "number";
    case Value::Kind::real: return type == "number" || (type == "integer" && is_whole(value.number()));
    case Value::Kind::string: return type == "string";
    case Value::Kind::array: return type == "array";
    case Value::Kind::object: return type == "object";
  }
  return false;
}

}  // namespace

void KeywordWalk::run(const CheckedValue& at, bool descend) {
  Correlation start(at.value, options_.ratchets_against != nullptr ? options_.ratchets_against : &at.value,
                    at.schema);
  node_ = &start;
  check_value(at, descend);
  node_ = nullptr;
}

bool KeywordWalk::is_done() const {
  if (options_.sink != nullptr) return options_.sink->is_full();
  return options_.causes != nullptr ? options_.causes->is_full() : faults_ > 0;
}

bool KeywordWalk::is_forgiven() const {
  return options_.ratchets_against != nullptr && node_->is_unchanged(tools_.meter);
}

/// Repeats in a list are tolerated on every release, as long as the old object has any.
bool KeywordWalk::blocks_updates(Keyword keyword) const {
  if (keyword == Keyword::list_type) return false;
  return !tools_.release.has(Feature::ratcheting) ||
         !(options_.in_unkeyed_list || node_->is_unchanged(tools_.meter));
}

Violation KeywordWalk::violation_at(const CheckedValue& at, Keyword keyword, std::string detail) const {
  return {.path = at.path.str(),
          .field = at.path.field(),
          .constraint = keyword,
          .subject = keyword == Keyword::required ? at.path.name() : "",
          .is_in_status = at.path.is_in_status(),
          .detail = std::move(detail),
          .position = at.value.position,
          .in_all_of = in_all_of_,
          .branch_stops_rules = branch_stops_rules_,
          .blocks_updates = blocks_updates(keyword)};
}

template <std::invocable<KeywordCauses&> Word>
void KeywordWalk::add_cause(const Word& word) {
  if (options_.causes == nullptr || omits_causes_ || options_.causes->is_full()) return;
  KeywordCauses words(*options_.causes,
                      options_.is_status_write && tools_.release.has(Feature::status_validated_alone));
  word(words);
}

template <std::invocable Detail, std::invocable<KeywordCauses&> Word>
void KeywordWalk::fail(const CheckedValue& at, Keyword keyword, const Detail& detail, const Word& word) {
  if (is_forgiven()) return;
  ++faults_;
  if (options_.sink != nullptr && !omits_violations_ && !is_done())
    options_.sink->add(violation_at(at, keyword, detail()));
  add_cause(word);
}

template <std::invocable Detail>
void KeywordWalk::fail(const CheckedValue& at, Keyword keyword, const Detail& detail) {
  fail(at, keyword, detail, [&](KeywordCauses& words) { words.add(at, keyword); });
}

/// For a keyword whose test can be past a limit. Inside a branch, the combinator is what goes unchecked.
template <std::invocable Check>
void KeywordWalk::within_limits(const CheckedValue& at, Keyword keyword, const Check& check) {
  try {
    check();
  } catch (const LimitExceeded& limit) {
    if (options_.sink == nullptr) throw;
    if (!is_forgiven()) options_.sink->add_unchecked(violation_at(at, keyword, limit.what()));
  }
}

/// A resource's validator forgets the formats that it does not know. That of a default keeps them all.
bool KeywordWalk::keeps_format(const Schema& schema) const {
  if (schema.format.empty() || options_.of_default) return !schema.format.empty();
  if (tools_.release.has(Feature::number_ranges) && !schema.type.empty() && schema.type != "string")
    return false;
  return schema.format == "password" || is_checked_format(schema.format, tools_.release);
}

bool KeywordWalk::has_right_type(const Value& value, const Schema& schema) const {
  if (schema.int_or_string && !options_.of_default) {
    return value.is_null() ? schema.nullable : value.is_string() || is_of_type(value, "integer");
  }
  if (value.is_null()) return schema.nullable || schema.type.empty();
  if (is_of_type(value, schema.type)) return true;
  if (!keeps_format(schema)) return schema.type.empty();
  // A format makes the server demand a string or a list, and overlook any type that is not a number's.
  return (value.is_string() || value.is_array()) && schema.type != "integer" && schema.type != "number";
}

void KeywordWalk::check_below(const CheckedValue& at) {
  // Ratcheting does not follow the branches of a combinator down.
  if (in_all_of_) return check_value(at, true);
  Correlation own(*node_, at.path, at.value, at.schema);
  Correlation* const outer = std::exchange(node_, &own);
  check_value(at, true);
  node_ = outer;
}

void KeywordWalk::check_value(const CheckedValue& at, bool descend) {
  if (is_done()) return;
  tools_.meter.spend();
  const Value& value = at.value;
  const bool is_typed = check_type(at);
  if (value.is_null()) return check_enum(at);
  // The server scores each part of its validator that applies, and some of them once more.
  matches_ += value.is_boolean() ? 4 : value.is_string() || value.is_object() ? 5 : 6;

  if (!at.schema.combinators->empty()) {
    // The anyOf that goes with int-or-string would only say the same again.
    const bool outer =
        std::exchange(omits_violations_, omits_violations_ || (!is_typed && at.schema.int_or_string));
    check_combinators(at);
    omits_violations_ = outer;
  }
  if (value.is_string()) check_string(at);
  if (value.is_number()) check_number(at);
  if (value.is_array()) check_array(at, descend);
  check_enum(at);
  if (value.is_object()) check_object(at, descend);
}

bool KeywordWalk::check_type(const CheckedValue& at) {
  const Schema& schema = at.schema;
  const bool is_typed = has_right_type(at.value, schema);
  if (options_.causes != nullptr) {
    const bool applies = !schema.type.empty() || schema.int_or_string || keeps_format(schema);
    matches_ +=
        (applies && !at.value.is_null() ? 1 : 0) + (is_typed && (applies || at.value.is_null()) ? 1 : 0);
  }
  if (is_typed) return true;
  fail(
      at, Keyword::type, [&] { return type_detail(schema); },
      [&](KeywordCauses& words) { words.add_type(at, keeps_format(schema) ? schema.format : ""); });
  return false;
}

void KeywordWalk::check_enum(const CheckedValue& at) {
  const Schema& schema = at.schema;
  if (schema.enumeration.empty() || tools_.enumerations.contains(schema.enumeration, at.value, tools_.meter))
    return;
  fail(at, Keyword::enumeration,
       [&] { return at.value.is_null() ? "must not be null" : enum_detail(schema); });
}

void KeywordWalk::check_count(const CheckedValue& at, std::size_t count, const CountRange& range, Keyword min,
                              Keyword max, std::string_view noun) {
  const auto detail = [&](std::string_view side, std::int64_t bound) {
    return fmt::format("must have at {} {} {}{}", side, bound, noun, bound == 1 ? "" : "s");
  };
  const bool is_too_large = range.max && std::cmp_greater(count, *range.max);
  if (range.min && std::cmp_less(count, *range.min)) {
    fail(
        at, min, [&] { return detail("least", *range.min); },
        [&](KeywordCauses& words) {
          if (!is_too_large || !at.value.is_string()) words.add(at, min);
        });
  }
  if (is_too_large) fail(at, max, [&] { return detail("most", *range.max); });
}

/// Of a string's bounds and its pattern, the server reports only one.
void KeywordWalk::check_string(const CheckedValue& at) {
  const Schema& schema = at.schema;
  const std::string_view text = at.value.text();
  const std::size_t faults_before = faults_;
  tools_.meter.spend(text.size() / 32);
  if (schema.bounds->length.min || schema.bounds->length.max) {
    check_count(at, count_code_points(text), schema.bounds->length, Keyword::min_length, Keyword::max_length,
                "character");
  }
  if (!schema.pattern.empty()) {
    const bool has_right_length = faults_ == faults_before;
    within_limits(at, Keyword::pattern, [&] {
      if (tools_.patterns.matches(schema.pattern, text)) return;
      fail(
          at, Keyword::pattern, [&] { return "must match " + quote(schema.pattern); },
          [&](KeywordCauses& words) {
            if (has_right_length) words.add(at, Keyword::pattern);
          });
    });
  }
  if (schema.format.empty() ||
      !(options_.of_default ? is_checked_in_defaults(schema.format, tools_.release) : keeps_format(schema))) {
    return;
  }
  ++matches_;
  if (!has_format(text, schema.format, tools_.release))
    fail(at, Keyword::format, [&] { return "must have the format " + quote(schema.format); });
}

void KeywordWalk::check_number(const CheckedValue& at) {
  const Schema& schema = at.schema;
  const Bounds& bounds = *schema.bounds;
  const NumberType range = tools_.release.has(Feature::number_ranges) && !schema.int_or_string
                               ? NumberType{schema.type, schema.format}
                               : NumberType{};
  const auto check_range = [&](const Value& number, Keyword keyword, std::string_view detail) {
    if (range.holds(number)) return;
    const bool narrow = schema.format == "int32" || schema.format == "float";
    fail(
        at, keyword, [&] { return fmt::format("{} {}", detail, narrow ? schema.format : "int64"); },
        [&](KeywordCauses& words) { words.add_range(at, keyword); });
  };
  const auto check_bound = [&](Keyword keyword, double bound, bool holds, std::string_view detail) {
    check_range(bound, keyword, "cannot be set, since its bound is no");
    if (!holds) fail(at, keyword, [&] { return fmt::format("must be {} {}", detail, bound); });
  };

  if (is_of_type(at.value, schema.type)) check_range(at.value, Keyword::format, "must fit in");
  if (const auto factor = bounds.multiple_of) {
    check_bound(Keyword::multiple_of, *factor, is_multiple(at.value, *factor), "a multiple of");
  }
  if (const auto bound = bounds.minimum) {
    check_bound(Keyword::minimum, *bound, meets_minimum(at.value, *bound, bounds.exclusive_minimum),
                bounds.exclusive_minimum ? "more than" : "at least");
  }
  if (const auto bound = bounds.maximum) {
    check_bound(Keyword::maximum, *bound, meets_maximum(at.value, *bound, bounds.exclusive_maximum),
                bounds.exclusive_maximum ? "less than" : "at most");
  }
}

void KeywordWalk::check_array(const CheckedValue& at, bool descend) {
  const Schema& schema = at.schema;
  const auto items = at.value.items();
  if (options_.sink != nullptr && options_.checks_list_types && !options_.of_default) check_list_type(at);
  for (std::size_t i = 0; descend && schema.items && i < items.size() && !is_done(); ++i) {
    check_below({items[i], *schema.items, at.path.index(i)});
  }
  check_count(at, items.size(), schema.bounds->item_count, Keyword::min_items, Keyword::max_items, "item");
}

/// No part of the server's OpenAPI validator, so ratcheting does not apply.
void KeywordWalk::check_list_type(const CheckedValue& at) {
  const std::vector<std::size_t> repeats = repeats_in(at.value, at.schema, tools_.meter);
  for (auto index = repeats.begin(); index != repeats.end() && !is_done(); ++index) {
    options_.sink->add(
        violation_at({at.value.items()[*index], at.schema, at.path.index(*index)}, Keyword::list_type,
                     at.schema.list_type == "map" ? "must not repeat the keys of an earlier item"
                                                  : "must not repeat an earlier item"));
  }
  if (options_.causes != nullptr) add_list_type_causes(at, repeats, *options_.causes, tools_.meter);
}

void KeywordWalk::check_object(const CheckedValue& at, bool descend) {
  const Schema& schema = at.schema;
  if (options_.sink != nullptr && schema.embedded_resource && !options_.is_status_write)
    check_embedded_resource(at.value, at.path, *options_.sink);
  const std::size_t faults_before = faults_;
  check_count(at, at.value.members().size(), schema.bounds->property_count, Keyword::min_properties,
              Keyword::max_properties, "field");
  const bool server_stops =
      faults_ > faults_before && tools_.release < wording_since::members_checked_despite_count;
  const bool outer = std::exchange(omits_causes_, omits_causes_ || server_stops);
  const bool is_closed = !schema.allows_additional.value_or(true);
  if (descend || is_closed) check_members(at, descend, is_closed);
  check_required(at);
  omits_causes_ = outer;
}

void KeywordWalk::check_members(const CheckedValue& at, bool descend, bool is_closed) {
  const Schema& schema = at.schema;
  const auto members = at.value.members();
  // A branch of a combinator names a few members of what may be a very wide object.
  if (!schema.additional_properties && !is_closed && schema.properties.size() < members.size()) {
    tools_.meter.spend(schema.properties.size());
    for (const auto& [name, declared] : schema.properties) {
      if (const Value* member = at.value.find(name)) check_below({*member, declared, at.path.key(name)});
    }
    return;
  }
  tools_.meter.spend(members.size());
  for (const auto& [key, member] : members) {
    if (const Schema* declared = schema.property(key)) {
      if (descend) check_below({member, *declared, at.path.key(key)});
    } else if (schema.additional_properties) {
      check_below({member, *schema.additional_properties, at.path.entry(key)});
    } else if (is_closed) {
      fail({member, schema, at.path.entry(key)}, Keyword::additional_properties,
           [] { return "is not allowed"; });
    }
  }
}

void KeywordWalk::check_required(const CheckedValue& at) {
  const std::size_t faults_before = faults_;
  tools_.meter.spend(at.schema.required.size());
  for (const std::string_view name : at.schema.required) {
    if (at.value.find(name) != nullptr) continue;
    fail(
        {at.value, at.schema, at.path.key(name)}, Keyword::required, [] { return "is required"; },
        [](KeywordCauses&) {});
  }
  if (faults_ == faults_before) return;
  // The server reports them in the order in which they were written.
  add_cause([&](KeywordCauses& words) {
    for (const Value& name : at.schema.source.written("required").items()) {
      if (at.value.find(name.text()) == nullptr)
        words.add({at.value, at.schema, at.path.key(name.text())}, Keyword::required);
    }
  });
}

void KeywordWalk::check_combinators(const CheckedValue& at) {
  const Combinators& combinators = *at.schema.combinators;
  within_limits(at, Keyword::any_of, [&] { check_alternatives(at, Keyword::any_of, combinators.any_of); });
  within_limits(at, Keyword::one_of, [&] { check_alternatives(at, Keyword::one_of, combinators.one_of); });
  check_all_of(at);
  if (!combinators.negation || is_done()) return;
  within_limits(at, Keyword::negation, [&] {
    if (!try_branch(at, *combinators.negation, false).passed) return;
    fail(
        at, Keyword::negation, [] { return "must not meet the schema in not"; },
        [&](KeywordCauses& words) { words.add_combinator(at, Keyword::negation, 1); });
  });
}

void KeywordWalk::check_alternatives(const CheckedValue& at, Keyword keyword,
                                     const std::vector<Schema>& branches) {
  if (branches.empty() || is_done()) return;
  const bool with_causes = options_.causes != nullptr;
  const std::size_t enough = keyword == Keyword::any_of ? 1 : with_causes ? branches.size() : 2;
  std::size_t met = 0;
  // The first branch that is met, or else the first of those that come nearest.
  std::optional<Branch> best;
  for (auto branch = branches.begin(); branch != branches.end() && met < enough; ++branch) {
    Branch tried = try_branch(at, *branch, with_causes);
    const bool is_best = met == 0 && (tried.passed || !best || tried.matches > best->matches);
    if (tried.passed) ++met;
    if (is_best) best = std::move(tried);
  }
  if (met <= 1) matches_ += best->matches;
  if (met == 1) return;
  branch_stops_rules_ = best->causes && best->causes->stop_rules();
  fail(
      at, keyword,
      [&] {
        return keyword == Keyword::any_of ? "must meet at least one of the schemas in anyOf"
                                          : "must meet exactly one of the schemas in oneOf";
      },
      [&](KeywordCauses& words) {
        words.add_combinator(at, keyword, met);
        for (const Cause& cause : best->causes->list()) options_.causes->add(cause);
      });
  branch_stops_rules_ = false;
}

void KeywordWalk::check_all_of(const CheckedValue& at) {
  const std::vector<Schema>& branches = at.schema.combinators->all_of;
  const bool outer = std::exchange(in_all_of_, true);
  std::size_t met = 0;
  for (const Schema& branch : branches) {
    const std::size_t faults_before = faults_;
    check_value({at.value, branch, at.path}, true);
    if (faults_ == faults_before) ++met;
  }
  in_all_of_ = outer;
  if (met < branches.size())
    add_cause([&](KeywordCauses& words) { words.add_combinator(at, Keyword::all_of, met); });
}

KeywordWalk::Branch KeywordWalk::try_branch(const CheckedValue& at, const Schema& branch,
                                            bool with_causes) const {
  Branch tried;
  KeywordWalk walk(tools_, {.causes = with_causes ? &tried.causes.emplace(tools_.release) : nullptr,
                            .of_default = options_.of_default,
                            .is_status_write = options_.is_status_write});
  walk.run({at.value, branch, at.path});
  tried.passed = walk.passed();
  tried.matches = walk.matches_;
  return tried;
}

}  // namespace crdgate
