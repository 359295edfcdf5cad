#include "validation/proofs/prover.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/cel/evaluator.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/formats.hpp"
#include "validation/model/keyword_traits.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/validator.hpp"
#include "validation/proofs/implied_bounds.hpp"
#include "validation/proofs/pattern_inclusion.hpp"

namespace crdgate {
namespace {

bool may_only_be(const StoredValues& values, std::initializer_list<std::string_view> allowed) {
  return std::ranges::all_of(
      std::array<std::string_view, 6>{"string", "integer", "number", "boolean", "array", "object"},
      [&](std::string_view type) { return !values.may_be(type) || std::ranges::count(allowed, type) > 0; });
}

/// Whether an entry of an enum matches no stored value but itself. The server converts a value to the entry's
/// type first, so 1.5 matches 1, 2 matches 2.0, and 65 matches "A".
bool matches_only_itself(const Value& entry, const StoredValues& values) {
  if (entry.is_string()) return !values.may_be("integer") || count_code_points(entry.text()) != 1;
  if (entry.is_integer()) return !values.may_be("number");
  return entry.is_boolean() || entry.is_null();
}

std::optional<Proof> implied_if(bool holds) {
  return holds ? std::optional(Proof::implied) : std::nullopt;
}

bool has_range(const Bounds& bounds) {
  const auto is_set = [](const CountRange& range) { return range.min || range.max; };
  return bounds.minimum || bounds.maximum || is_set(bounds.length) || is_set(bounds.item_count) ||
         is_set(bounds.property_count);
}

bool takes_null(const Schema& schema) {
  return schema.enumeration.empty() && (schema.nullable || (schema.type.empty() && !schema.int_or_string));
}

}  // namespace

/// The API server skips every combinator for a null. So `implies` and `excludes` ignore the null among the
/// stored values, and `implies_with_null` adds it back where a schema is applied directly.
class Prover::Search {
 public:
  explicit Search(WorkMeter& meter) : meter_(meter) {}

  const StoredValues::Facts& facts(const StoredValues& values) { return values.facts(meter_); }

  bool accepts(const Value& value, const Schema& schema) {
    return oldest_.accepts(value, schema) && newest_.accepts(value, schema);
  }

  bool implies_with_null(const StoredValues& values, const Schema& schema) {
    return (takes_null(schema) || !facts(values).may_be_null) && implies(values, schema);
  }

  std::optional<Proof> prove(const StoredValues& values, const Schema& schema, Keyword keyword) {
    std::optional<Proof> proof;
    const bool holds = in_every_case(values, [&](const StoredValues& some) {
      const auto listed = listed_values(some);
      proof = &some != &values ? Proof::by_cases : listed ? Proof::enumerated : Proof::implied;
      if (!listed) return implies(some, schema, keyword);
      return std::ranges::all_of(*listed, [&](const Value& value) { return passes(value, schema, keyword); });
    });
    return holds ? proof : std::nullopt;
  }

  bool excludes_all(const StoredValues& values, const Schema& schema) {
    return in_every_case(values, [&](const StoredValues& some) { return excludes(some, schema); });
  }

  /// Whether no value meets one combinator of the schema.
  bool excludes(const StoredValues& values, const Schema& schema, Keyword combinator) {
    meter_.spend();
    const Combinators& branches = *schema.combinators;
    const auto is_implied = [&](const Schema& branch) { return implies(values, branch); };
    const auto is_excluded = [&](const Schema& branch) { return excludes(values, branch); };
    const auto are_excluded = [&](const std::vector<Schema>& cases) {
      return !cases.empty() && std::ranges::all_of(cases, is_excluded);
    };
    switch (combinator) {
      case Keyword::all_of:
        return std::ranges::any_of(branches.all_of, is_excluded) || excludes_by_bounds(values, schema);
      case Keyword::any_of: return are_excluded(branches.any_of);
      case Keyword::one_of:
        return are_excluded(branches.one_of) || std::ranges::count_if(branches.one_of, is_implied) > 1;
      case Keyword::negation: return branches.negation && is_implied(*branches.negation);
      default: return false;
    }
  }

  /// The API server validates a default as it is written, without the defaults of the schemas inside it.
  bool has_valid_default(const Schema& schema) {
    const Value filled = filled_default(schema);
    if (filled == *schema.default_value) return true;
    const auto is_clean = [](const Validation& found) {
      return found.violations.empty() && found.unchecked.empty();
    };
    return is_clean(newest_.check_default(filled, schema, false)) &&
           is_clean(newest_.check_default_rules(filled, schema, false));
  }

  bool default_equals_itself(const Schema& schema) {
    static const CelRule immutability{.rule = "self == oldSelf"};
    cel::Programs& programs = newest_.programs();
    const auto& program = programs.get(immutability, programs.type_of(schema)).program;
    const Value filled = filled_default(schema);
    return program &&
           cel::Evaluator(newest_release, patterns_, meter_).run(*program, filled, &filled).status ==
               cel::Outcome::Status::ok;
  }

 private:
  Value filled_default(const Schema& schema) {
    Value filled = *schema.default_value;
    apply_defaults(filled, schema, meter_);
    return filled;
  }

  /// Whether `goal` holds for the values as a whole, or else for each branch of an old `anyOf` or `oneOf`.
  /// Every value meets one of those branches, and in a `oneOf` it also fails the other branches.
  template <typename Goal>
  bool in_every_case(const StoredValues& values, const Goal& goal) {
    if (goal(values)) return true;
    // Cases within cases would take exponential time.
    if (facts(values).is_a_case) return false;
    const auto covers = [&](const std::vector<Schema>& cases, bool are_exclusive) {
      return !cases.empty() && std::ranges::all_of(cases, [&](const Schema& met) {
        std::vector<const Schema*> failed;
        for (const Schema& other : cases) {
          if (are_exclusive && &other != &met) failed.push_back(&other);
        }
        return goal(values.assuming(met, failed, meter_));
      });
    };
    return any_met(values, [&](const Schema& met) {
      return covers(met.combinators->one_of, true) || covers(met.combinators->any_of, false);
    });
  }

  template <typename Test>
  bool any_met(const StoredValues& values, const Test& test) {
    return std::ranges::any_of(facts(values).met, [&](const Schema* met) {
      meter_.spend();
      return test(*met);
    });
  }

  bool is_among(const Schema& schema, const std::vector<const Schema*>& known) {
    meter_.spend(1 + known.size());
    return std::ranges::any_of(known,
                               [&](const Schema* other) { return other->source.reads_like(schema.source); });
  }

  /// All the stored values but null, if an enum or the type `boolean` leaves only a known few.
  std::optional<std::vector<Value>> listed_values(const StoredValues& values) {
    std::vector<Value> listed;
    const bool has_exact_enum = any_met(values, [&](const Schema& met) {
      meter_.spend(met.enumeration.size());
      const auto is_exact = [&](const Value& entry) { return matches_only_itself(entry, values); };
      if (met.enumeration.empty() || !std::ranges::all_of(met.enumeration, is_exact)) return false;
      listed.assign(met.enumeration.begin(), met.enumeration.end());
      return true;
    });
    if (!has_exact_enum && !may_only_be(values, {"boolean"})) return std::nullopt;
    if (!has_exact_enum) listed = {false, true};
    std::erase_if(listed, [&](const Value& value) {
      return value.is_null() || any_met(values, [&](const Schema& met) { return refuses(value, met); });
    });
    return listed;
  }

  bool refuses(const Value& value, const Schema& schema) {
    return !oldest_.accepts(value, schema) && !newest_.accepts(value, schema);
  }

  bool passes(const Value& value, const Schema& schema, Keyword keyword) {
    if (keyword == Keyword::exclusive_minimum) keyword = Keyword::minimum;
    if (keyword == Keyword::exclusive_maximum) keyword = Keyword::maximum;
    // The server reports some failures of a format as failures of the type.
    ViolationSink sink([keyword](const Violation& violation) {
      return violation.in_all_of ? keyword == Keyword::all_of
                                 : violation.breaks(keyword) || violation.breaks(Keyword::type);
    });
    for (Validator* validator : {&oldest_, &newest_})
      validator->check_node(value, schema, Path(), false, sink);
    return sink.found().violations.empty() && sink.found().unchecked.empty();
  }

  bool implies(const StoredValues& values, const Schema& schema) {
    if (const auto listed = listed_values(values)) {
      return std::ranges::all_of(*listed, [&](const Value& value) { return accepts(value, schema); });
    }
    bool holds = has_fitting_bounds(schema);
    for_each_keyword(schema.keywords, [&](Keyword keyword) {
      holds = holds &&
              in_every_case(values, [&](const StoredValues& some) { return implies(some, schema, keyword); });
    });
    return holds || is_among(schema, facts(values).met);
  }

  bool implies(const StoredValues& values, const Schema& schema, Keyword keyword) {
    meter_.spend();
    const Combinators& branches = *schema.combinators;
    const auto is_implied = [&](const Schema& branch) { return implies(values, branch); };
    const auto is_excluded = [&](const Schema& branch) { return excludes(values, branch); };
    switch (keyword) {
      case Keyword::type:
        return schema.type == "number" ? may_only_be(values, {"number", "integer"})
                                       : may_only_be(values, {schema.type});
      case Keyword::format: return implies_format(values, schema);
      case Keyword::enumeration: return implies_enum(values, schema);
      case Keyword::minimum:
      case Keyword::exclusive_minimum: return implies_minimum(values, schema, meter_);
      case Keyword::maximum:
      case Keyword::exclusive_maximum: return implies_maximum(values, schema, meter_);
      case Keyword::multiple_of:
        return any_met(
            values, [&](const Schema& met) { return met.bounds->multiple_of == schema.bounds->multiple_of; });
      case Keyword::pattern: return implies_pattern(values, schema.pattern);
      case Keyword::min_length:
        return implies_least(values, schema, &Bounds::length) ||
               implies_pattern(values, fmt::format("(?s)^.{{{}}}", *schema.bounds->length.min));
      case Keyword::max_length:
        return implies_most(values, schema, &Bounds::length) ||
               (schema.bounds->length.max >= 0 &&
                implies_pattern(values, fmt::format("(?s)^.{{0,{}}}$", *schema.bounds->length.max)));
      case Keyword::min_items: return implies_least(values, schema, &Bounds::item_count);
      case Keyword::max_items: return implies_most(values, schema, &Bounds::item_count);
      case Keyword::min_properties: return implies_least(values, schema, &Bounds::property_count);
      case Keyword::max_properties: return implies_most(values, schema, &Bounds::property_count);
      case Keyword::required:
        meter_.spend(schema.required.size());
        return std::ranges::all_of(
            schema.required, [&](std::string_view name) { return facts(values).required.contains(name); });
      case Keyword::properties:
        return std::ranges::all_of(schema.properties, [&](const Property& property) {
          meter_.spend();
          const auto member = values.member(property.name);
          return !member || implies_with_null(*member, property.schema);
        });
      case Keyword::items: return schema.items && implies_with_null(values.items(), *schema.items);
      case Keyword::all_of: return std::ranges::all_of(branches.all_of, is_implied);
      case Keyword::any_of: return std::ranges::any_of(branches.any_of, is_implied);
      case Keyword::one_of: {
        const auto met = std::ranges::find_if_not(branches.one_of, is_excluded);
        return met != branches.one_of.end() && is_implied(*met) &&
               std::all_of(met + 1, branches.one_of.end(), is_excluded);
      }
      case Keyword::negation: return is_excluded(*branches.negation);
      // `nullable` concerns only a null, which `implies_with_null` sees to.
      case Keyword::nullable: return true;
      default: return traits_of(keyword).only_documents();
    }
  }

  bool implies_least(const StoredValues& values, const Schema& schema, CountRange Bounds::* count) {
    return implied_count(values, count, meter_).min >= ((*schema.bounds).*count).min;
  }

  bool implies_most(const StoredValues& values, const Schema& schema, CountRange Bounds::* count) {
    const auto most = implied_count(values, count, meter_).max;
    return most && most <= ((*schema.bounds).*count).max;
  }

  bool implies_format(const StoredValues& values, const Schema& schema) {
    if (!is_checked_format(schema.format, newest_release)) {
      return schema.format != "password" && implies_number_format(values, schema, meter_);
    }
    // A checked format also refuses all but strings and lists.
    return may_only_be(values, {"string", "array"}) &&
           any_met(values, [&](const Schema& met) { return met.format == schema.format; });
  }

  bool implies_enum(const StoredValues& values, const Schema& schema) {
    return any_met(values, [&](const Schema& met) {
      return !met.enumeration.empty() && std::ranges::all_of(met.enumeration, [&](const Value& entry) {
        meter_.spend(schema.enumeration.size());
        return std::ranges::find(schema.enumeration, entry) != schema.enumeration.end();
      });
    });
  }

  bool implies_pattern(const StoredValues& values, std::string_view pattern) {
    // An empty pattern matches any string. That is tried once, for the field's own schema.
    return any_met(values, [&](const Schema& met) {
      return (!met.pattern.empty() || &met == &values.view().schema()) &&
             pattern_includes(pattern, met.pattern, patterns_, meter_);
    });
  }

  /// Whether no value meets the schema.
  bool excludes(const StoredValues& values, const Schema& schema) {
    if (is_among(schema, facts(values).failed)) return true;
    if (const auto listed = listed_values(values)) {
      return std::ranges::all_of(*listed, [&](const Value& value) { return refuses(value, schema); });
    }
    const auto is_excluded_by = [&](Keyword combinator) {
      return schema.has(combinator) && excludes(values, schema, combinator);
    };
    return (may_only_be(values, {"object"}) && excludes_members(values, schema)) ||
           (has_range(*schema.bounds) && excludes_by_bounds(values, schema)) ||
           std::ranges::any_of(
               std::array{Keyword::all_of, Keyword::any_of, Keyword::one_of, Keyword::negation},
               is_excluded_by);
  }

  /// Whether no value lies within its own bounds, and those of the schema and of its `allOf` branches.
  bool excludes_by_bounds(const StoredValues& values, const Schema& schema) {
    const StoredValues within = values.assuming(schema, {}, meter_);
    const auto leave_no_count = [&](std::string_view type, CountRange Bounds::* count) {
      if (!may_only_be(values, {type})) return false;
      const CountRange range = implied_count(within, count, meter_);
      return range.max && range.max < range.min;
    };
    return (may_only_be(values, {"integer", "number"}) && leave_no_number(within, meter_)) ||
           leave_no_count("string", &Bounds::length) || leave_no_count("array", &Bounds::item_count) ||
           leave_no_count("object", &Bounds::property_count);
  }

  bool excludes_members(const StoredValues& objects, const Schema& schema) {
    meter_.spend(schema.required.size() + schema.properties.size());
    const auto was_pruned = [&](std::string_view name) { return !objects.member(name); };
    return std::ranges::any_of(schema.required, was_pruned) ||
           std::ranges::any_of(schema.properties, [&](const Property& property) {
             const auto member = objects.member(property.name);
             const bool is_present =
                 schema.is_required(property.name) || facts(objects).required.contains(property.name);
             return member && is_present && !(facts(*member).may_be_null && takes_null(property.schema)) &&
                    excludes(*member, property.schema);
           });
  }

  WorkMeter& meter_;
  Patterns patterns_{meter_};
  // Formats and number ranges differ between releases.
  Validator oldest_{oldest_release, patterns_, meter_};
  Validator newest_{newest_release, patterns_, meter_};
};

Prover::Prover(WorkMeter& job) : job_(job), budget_(job) {}

Prover::~Prover() = default;

Prover::Search& Prover::search() {
  if (!search_) search_ = std::make_unique<Search>(budget_.meter());
  return *search_;
}

std::optional<Proof> Prover::always_meet(const StoredValues& values, const Schema& schema, Keyword keyword) {
  return budget_.attempt([&]() -> std::optional<Proof> {
    if (keyword == Keyword::nullable) return implied_if(!search().facts(values).may_be_null);
    // A null fails every enum.
    if (keyword == Keyword::enumeration && search().facts(values).may_be_null) return std::nullopt;
    return has_fitting_bounds(schema) ? search().prove(values, schema, keyword) : std::nullopt;
  });
}

std::optional<Proof> Prover::always_meet(const StoredValues& values, const Schema& schema) {
  return budget_.attempt([&] { return implied_if(search().implies_with_null(values, schema)); });
}

std::optional<Proof> Prover::never_meet(const StoredValues& values, const Schema& schema) {
  return budget_.attempt([&] { return implied_if(search().excludes_all(values, schema)); });
}

std::optional<Proof> Prover::never_meet(const StoredValues& values, const Schema& schema,
                                        Keyword combinator) {
  return budget_.attempt([&] { return implied_if(search().excludes(values, schema, combinator)); });
}

std::optional<Proof> Prover::always_have(const StoredValues& objects, std::string_view member) {
  return budget_.attempt(
      [&] { return implied_if(objects.presence_of(member, budget_.meter()) == Presence::always); });
}

bool Prover::meets(const Value& value, const Schema& schema) {
  return budget_.attempt([&] { return search().accepts(value, schema); });
}

bool Prover::has_valid_default(const Schema& schema) {
  return budget_.attempt([&] { return search().has_valid_default(schema); });
}

bool Prover::default_equals_itself(const Schema& schema) {
  return budget_.attempt([&] { return search().default_equals_itself(schema); });
}

}  // namespace crdgate
