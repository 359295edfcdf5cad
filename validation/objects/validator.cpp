#include "validation/objects/validator.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/formats.hpp"
#include "validation/formats/numbers.hpp"
#include "validation/objects/cel_correlation.hpp"
#include "validation/objects/cel_validation.hpp"
#include "validation/objects/keyword_details.hpp"
#include "validation/objects/metadata.hpp"
#include "validation/objects/scale_paths.hpp"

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

/// One pass over a value. With no sink it only answers yes or no, and stops at the first.
class Validator::Walk {
 public:
  Walk(Validator& validator, bool of_default, ViolationSink* sink, bool in_unkeyed_list = false)
      : validator_(validator),
        meter_(validator.meter_),
        of_default_(of_default),
        sink_(sink),
        in_unkeyed_list_(in_unkeyed_list) {}

  bool passed() const { return !failed_; }

  void check(const Value& value, const Schema& schema, const Path& path) {
    check_own_keywords(value, schema, path, true);
  }

  void check_own_keywords(const Value& value, const Schema& schema, const Path& path, bool descend) {
    if (is_done()) return;
    meter_.spend();
    const CheckedValue at{value, schema, path};
    Correlation unchanged(value, value, schema);
    Correlation* const outer = std::exchange(node_, in_all_of_ ? node_ : &unchanged);
    check_value(at, descend);
    node_ = outer;
  }

 private:
  struct CheckedValue {
    const Value& value;
    const Schema& schema;
    const Path& path;
  };

  void check_value(const CheckedValue& at, bool descend) {
    const Value& value = at.value;
    const Schema& schema = at.schema;
    const bool typed = has_right_type(value, schema);
    if (!typed) fail(at, Keyword::type, [&] { return type_detail(schema); });
    if (!schema.enumeration.empty() &&
        !validator_.enumerations_.contains(schema.enumeration, value, meter_)) {
      fail(at, Keyword::enumeration,
           [&] { return value.is_null() ? "must not be null" : enum_detail(schema); });
    }
    if (value.is_null()) return;
    if (value.is_string()) check_string(at);
    if (value.is_number()) check_number(at);
    if (value.is_array()) check_array(at, descend);
    if (value.is_object()) check_object(at, descend);
    // The anyOf that goes with int-or-string would only say the same again.
    if (typed || !schema.int_or_string) check_combinators(at);
  }

  /// Repeats in a list are tolerated on every release, as long as the old object has any.
  bool blocks_updates(Keyword keyword) const {
    if (keyword == Keyword::list_type) return false;
    return !validator_.release_.has(Feature::ratcheting) ||
           !(in_unkeyed_list_ || node_->is_unchanged(meter_));
  }

  bool is_done() const { return sink_ != nullptr ? sink_->is_full() : failed_; }

  template <std::invocable Detail>
  void fail(const CheckedValue& at, Keyword keyword, const Detail& detail) {
    failed_ = true;
    stops_rules_ = stops_rules_ || branch_stops_rules_ || keyword_stops_cel_rules(keyword);
    if (sink_ != nullptr && !is_done()) sink_->add(violation_at(at, keyword, detail()));
    branch_stops_rules_ = false;
  }

  Violation violation_at(const CheckedValue& at, Keyword keyword, std::string detail) const {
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

  /// For a keyword whose test can be past a limit. Inside a branch, the combinator is what goes unchecked.
  template <typename Holds, typename Detail>
  void test(const CheckedValue& at, Keyword keyword, const Holds& holds, const Detail& detail) {
    try {
      if (!holds()) fail(at, keyword, detail);
    } catch (const LimitExceeded& limit) {
      if (sink_ == nullptr) throw;
      sink_->add_unchecked(violation_at(at, keyword, limit.what()));
    }
  }

  void fail(const CheckedValue& at, Keyword keyword, const char* detail) {
    fail(at, keyword, [&] { return detail; });
  }

  /// A resource's validator forgets the formats that it does not know. That of a default keeps them all.
  bool keeps_format(const Schema& schema) const {
    if (schema.format.empty() || of_default_) return !schema.format.empty();
    if (validator_.release_.has(Feature::number_ranges) && !schema.type.empty() && schema.type != "string") {
      return false;
    }
    return schema.format == "password" || is_checked_format(schema.format, validator_.release_);
  }

  bool has_right_type(const Value& value, const Schema& schema) const {
    if (schema.int_or_string && !of_default_) {
      return value.is_null() ? schema.nullable : value.is_string() || is_of_type(value, "integer");
    }
    if (value.is_null()) return schema.nullable || schema.type.empty();
    if (is_of_type(value, schema.type)) return true;
    if (!keeps_format(schema)) return schema.type.empty();
    // A format makes the server demand a string or a list, and overlook any type that is not a number's.
    return (value.is_string() || value.is_array()) && schema.type != "integer" && schema.type != "number";
  }

  void check_count(const CheckedValue& at, std::size_t count, const CountRange& range, Keyword min,
                   Keyword max, std::string_view noun) {
    const auto detail = [&](std::string_view side, std::int64_t bound) {
      return fmt::format("must have at {} {} {}{}", side, bound, noun, bound == 1 ? "" : "s");
    };
    if (range.min && std::cmp_less(count, *range.min)) {
      fail(at, min, [&] { return detail("least", *range.min); });
    }
    if (range.max && std::cmp_greater(count, *range.max)) {
      fail(at, max, [&] { return detail("most", *range.max); });
    }
  }

  void check_string(const CheckedValue& at) {
    const Schema& schema = at.schema;
    const std::string_view text = at.value.text();
    const Release release = validator_.release_;
    meter_.spend(text.size() / 32);
    if (schema.bounds->length.min || schema.bounds->length.max) {
      check_count(at, count_code_points(text), schema.bounds->length, Keyword::min_length,
                  Keyword::max_length, "character");
    }
    if (!schema.pattern.empty()) {
      test(
          at, Keyword::pattern, [&] { return validator_.patterns_.matches(schema.pattern, text); },
          [&] { return "must match " + quote(schema.pattern); });
    }
    if (!schema.format.empty() &&
        (of_default_ ? is_checked_in_defaults(schema.format, release) : keeps_format(schema)) &&
        !has_format(text, schema.format, release)) {
      fail(at, Keyword::format, [&] { return "must have the format " + quote(schema.format); });
    }
  }

  void check_number(const CheckedValue& at) {
    const Schema& schema = at.schema;
    const Bounds& bounds = *schema.bounds;
    const NumberType range = validator_.release_.has(Feature::number_ranges) && !schema.int_or_string
                                 ? NumberType{schema.type, schema.format}
                                 : NumberType{};
    const auto check_range = [&](const Value& number, Keyword keyword, std::string_view detail) {
      if (range.holds(number)) return;
      const bool narrow = schema.format == "int32" || schema.format == "float";
      fail(at, keyword, [&] { return fmt::format("{} {}", detail, narrow ? schema.format : "int64"); });
    };
    const auto check_bound = [&](Keyword keyword, double bound, bool holds, std::string_view detail) {
      check_range(bound, keyword, "cannot be set, since its bound is no");
      if (!holds) fail(at, keyword, [&] { return fmt::format("must be {} {}", detail, bound); });
    };

    if (is_of_type(at.value, schema.type)) check_range(at.value, Keyword::format, "must fit in");
    if (const auto bound = bounds.minimum) {
      check_bound(Keyword::minimum, *bound, meets_minimum(at.value, *bound, bounds.exclusive_minimum),
                  bounds.exclusive_minimum ? "more than" : "at least");
    }
    if (const auto bound = bounds.maximum) {
      check_bound(Keyword::maximum, *bound, meets_maximum(at.value, *bound, bounds.exclusive_maximum),
                  bounds.exclusive_maximum ? "less than" : "at most");
    }
    if (const auto factor = bounds.multiple_of) {
      check_bound(Keyword::multiple_of, *factor, is_multiple(at.value, *factor), "a multiple of");
    }
  }

  void check_array(const CheckedValue& at, bool descend) {
    const Schema& schema = at.schema;
    const auto items = at.value.items();
    check_count(at, items.size(), schema.bounds->item_count, Keyword::min_items, Keyword::max_items, "item");
    const bool is_map = schema.list_type == "map";
    const bool was_in_unkeyed_list =
        std::exchange(in_unkeyed_list_, in_unkeyed_list_ || !(is_map || in_all_of_));
    for (std::size_t i = 0; descend && schema.items && i < items.size() && !is_done(); ++i) {
      check(items[i], *schema.items, at.path.index(i));
    }
    in_unkeyed_list_ = was_in_unkeyed_list;

    if (sink_ == nullptr || of_default_ || is_done() || (!is_map && schema.list_type != "set")) return;
    const auto keys = is_map ? std::span(schema.list_map_keys) : std::span<const std::string_view>();
    for (const std::size_t i : repeated_items(items, keys, meter_)) {
      fail({items[i], schema, at.path.index(i)}, Keyword::list_type,
           is_map ? "must not repeat the keys of an earlier item" : "must not repeat an earlier item");
    }
  }

  void check_object(const CheckedValue& at, bool descend) {
    const Schema& schema = at.schema;
    meter_.spend(schema.required.size());
    check_count(at, at.value.members().size(), schema.bounds->property_count, Keyword::min_properties,
                Keyword::max_properties, "field");
    for (const std::string_view name : schema.required) {
      if (at.value.find(name) == nullptr) {
        fail({at.value, schema, at.path.key(name)}, Keyword::required, "is required");
      }
    }
    const bool is_closed = !schema.allows_additional.value_or(true);
    if (descend || is_closed) check_members(at, descend, is_closed);
    if (sink_ != nullptr && schema.embedded_resource) check_embedded_resource(at.value, at.path, *sink_);
  }

  void check_members(const CheckedValue& at, bool descend, bool is_closed) {
    const Schema& schema = at.schema;
    const auto members = at.value.members();
    // A branch of a combinator names a few members of what may be a very wide object.
    if (!schema.additional_properties && !is_closed && schema.properties.size() < members.size()) {
      meter_.spend(schema.properties.size());
      for (const auto& [name, declared] : schema.properties) {
        if (const Value* member = at.value.find(name)) check(*member, declared, at.path.key(name));
      }
      return;
    }
    meter_.spend(members.size());
    for (const auto& [key, member] : members) {
      if (const Schema* declared = schema.property(key)) {
        if (descend) check(member, *declared, at.path.key(key));
      } else if (schema.additional_properties) {
        check(member, *schema.additional_properties, at.path.entry(key));
      } else if (is_closed) {
        fail({member, schema, at.path.entry(key)}, Keyword::additional_properties, "is not allowed");
      }
    }
  }

  void check_combinators(const CheckedValue& at) {
    const Combinators& combinators = *at.schema.combinators;
    const auto walk = [&](const Schema& branch) {
      Walk branch_walk(validator_, of_default_, nullptr);
      branch_walk.check(at.value, branch, at.path);
      return branch_walk;
    };
    const auto count_met = [&](const std::vector<Schema>& branches, std::size_t enough) {
      std::size_t met = 0;
      bool stops_rules = false;
      for (auto branch = branches.begin(); branch != branches.end() && met < enough; ++branch) {
        const Walk tried = walk(*branch);
        if (tried.passed()) ++met;
        stops_rules = stops_rules || tried.stops_rules_;
      }
      branch_stops_rules_ = met == 0 && stops_rules;
      return met;
    };
    const bool was_in_all_of = std::exchange(in_all_of_, true);
    for (const Schema& branch : combinators.all_of) check(at.value, branch, at.path);
    in_all_of_ = was_in_all_of;
    if (is_done()) return;
    if (!combinators.any_of.empty()) {
      test(
          at, Keyword::any_of, [&] { return count_met(combinators.any_of, 1) == 1; },
          "must meet at least one of the schemas in anyOf");
    }
    if (!combinators.one_of.empty()) {
      test(
          at, Keyword::one_of, [&] { return count_met(combinators.one_of, 2) == 1; },
          "must meet exactly one of the schemas in oneOf");
    }
    if (combinators.negation) {
      test(
          at, Keyword::negation, [&] { return !walk(*combinators.negation).passed(); },
          "must not meet the schema in not");
    }
  }

  Validator& validator_;
  WorkMeter& meter_;
  bool of_default_;
  ViolationSink* sink_;
  bool in_unkeyed_list_;
  /// The innermost value being checked, with the schema that declares it rather than a branch of that.
  Correlation* node_ = nullptr;
  bool in_all_of_ = false;
  bool failed_ = false;
  /// Whether a failure keeps CEL rules from running: any in this walk, and any in the branches of the
  /// combinator that is about to fail.
  bool stops_rules_ = false;
  bool branch_stops_rules_ = false;
};

Validator::Validator(Release release, Patterns& patterns, WorkMeter& meter)
    : release_(release),
      patterns_(patterns),
      meter_(meter),
      programs_(std::make_unique<cel::Programs>(release, patterns, meter)) {}

Validator::~Validator() = default;

Validation Validator::check_resource(const Value& resource, const Version& version) {
  ViolationSink sink;
  check_keywords(resource, version, sink);
  if (std::ranges::none_of(sink.found().violations, stops_cel_rules))
    check_rules(resource, version, nullptr, sink);
  return sink.take();
}

Validation Validator::check_default(const Value& value, const Schema& schema, bool is_resource) {
  ViolationSink sink;
  const Path root;
  Walk(*this, true, &sink).check(value, schema, root);
  if (is_resource && !schema.embedded_resource && value.is_object())
    check_embedded_resource(value, root, sink);
  return sink.take();
}

void Validator::check_keywords(const Value& resource, const Version& version, ViolationSink& sink) {
  const Path root;
  if (version.schema) Walk(*this, false, &sink).check(resource, *version.schema, root);
  if (!version.schema || !version.schema->embedded_resource) {
    check_object_meta(resource["metadata"], root.key("metadata"), sink);
  }
  if (const Scale* scale = version.scale()) check_scale_paths(resource, *scale, sink);
}

void Validator::check_rules(const Value& resource, const Version& version, const Value* old,
                            ViolationSink& sink) {
  if (!version.schema) return;
  run_cel_rules({resource, *version.schema, true, old, release_.has(Feature::ratcheting)}, *programs_, sink);
}

Validation Validator::check_default_rules(const Value& value, const Schema& schema, bool is_root) {
  ViolationSink as_update;
  run_cel_rules({value, schema, is_root, &value}, *programs_, as_update);
  if (!release_.has(Feature::cel_optional_old_self) || !as_update.found().violations.empty())
    return as_update.take();
  ViolationSink as_create;
  run_cel_rules({value, schema, is_root}, *programs_, as_create);
  return as_create.found().violations.empty() ? as_update.take() : as_create.take();
}

void Validator::check_node(const Value& value, const Schema& schema, const Path& path, bool in_unkeyed_list,
                           ViolationSink& sink) {
  Walk(*this, false, &sink, in_unkeyed_list).check_own_keywords(value, schema, path, false);
}

bool Validator::accepts(const Value& value, const Schema& schema) {
  Walk walk(*this, false, nullptr);
  walk.check(value, schema, Path());
  return walk.passed();
}

}  // namespace crdgate
