#include "validation/upgrade/compare_keywords.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/objects/formats.hpp"
#include "validation/upgrade/rules.hpp"

namespace crdgate {
namespace {

using namespace changes;

std::string shown(const Value& value) {
  return printable(shorten(to_json(value), 60));
}

bool same_branches(const std::vector<Schema>& a, const std::vector<Schema>& b) {
  const auto alike = [](const Schema& x, const Schema& y) { return x.source.reads_like(y.source); };
  // Order means nothing, but proving a permutation takes quadratic time.
  constexpr std::size_t most_reordered = 64;
  return a.size() <= most_reordered ? std::ranges::is_permutation(a, b, alike)
                                    : std::ranges::equal(a, b, alike);
}

/// The `anyOf` that generators write beside `x-kubernetes-int-or-string`, which says no more than the flag.
bool only_restates_int_or_string(const Schema& s) {
  return s.int_or_string && s.any_of.size() == 2 && s.any_of[0].type == "integer" &&
         s.any_of[1].type == "string";
}

/// Whether one bound is below the other, even once the server has truncated both to compare an integer.
bool is_apart(std::optional<double> low, std::optional<double> high) {
  return low && high && std::trunc(*low) < std::trunc(*high);
}

std::string_view list_type_of(const Schema& s) {
  return s.list_type.empty() ? "atomic" : s.list_type;
}

class Comparison {
 public:
  Comparison(const Schema& before, const Schema& after, Keyword keyword, const OnKeywordChange& on_change)
      : a_(before), b_(after), keyword_(keyword), on_change_(on_change) {}

  /// Has no `default`, so that a new keyword does not compile until it is compared.
  void run() {
    switch (keyword_) {
      case Keyword::minimum: return bound(a_.minimum, b_.minimum, std::greater());
      case Keyword::maximum: return maximum();
      case Keyword::min_length: return least_count(a_.length, b_.length);
      case Keyword::max_length: return bound(a_.length.max, b_.length.max, std::less());
      case Keyword::min_items: return least_count(a_.item_count, b_.item_count);
      case Keyword::max_items: return bound(a_.item_count.max, b_.item_count.max, std::less());
      case Keyword::min_properties: return least_count(a_.property_count, b_.property_count);
      case Keyword::max_properties: return bound(a_.property_count.max, b_.property_count.max, std::less());
      case Keyword::multiple_of: return multiple_of();
      case Keyword::exclusive_minimum:
        return exclusive(a_.exclusive_minimum,
                         b_.exclusive_minimum && b_.minimum && !is_apart(b_.minimum, a_.minimum));
      case Keyword::exclusive_maximum:
        return exclusive(a_.exclusive_maximum,
                         b_.exclusive_maximum && b_.maximum && !is_apart(a_.maximum, b_.maximum));
      case Keyword::pattern: return text(a_.pattern, b_.pattern);
      case Keyword::format: return format();
      case Keyword::nullable: return nullable();
      case Keyword::additional_properties: return closure();
      case Keyword::enumeration: return enumeration();
      case Keyword::all_of: return combinator(!b_.all_of.empty() && !same_branches(a_.all_of, b_.all_of));
      case Keyword::one_of: return combinator(!b_.one_of.empty() && !same_branches(a_.one_of, b_.one_of));
      case Keyword::any_of:
        return combinator(!b_.any_of.empty() && !only_restates_int_or_string(b_) &&
                          !same_branches(a_.any_of, b_.any_of));
      case Keyword::negation:
        return combinator(b_.negation &&
                          !(a_.negation && a_.negation->source.reads_like(b_.negation->source)));
      case Keyword::list_type: return list_type();
      case Keyword::list_map_keys: return list_keys();
      case Keyword::map_type: return map_type();
      case Keyword::validations: return cel_rules();

      // These shape what lies at or below the value, so the walk compares them.
      case Keyword::type:
      case Keyword::int_or_string:
      case Keyword::embedded_resource:
      case Keyword::preserve_unknown_fields:
      case Keyword::properties:
      case Keyword::items:
      case Keyword::required:
      case Keyword::default_value:
      // These only document.
      case Keyword::title:
      case Keyword::description:
      case Keyword::example:
      case Keyword::external_docs:
      // The server refuses these.
      case Keyword::ref:
      case Keyword::dialect:
      case Keyword::id:
      case Keyword::definitions:
      case Keyword::dependencies:
      case Keyword::pattern_properties:
      case Keyword::additional_items:
      case Keyword::unique_items: return;
    }
  }

 private:
  void tightened(std::string what, const Rule& rule = constraint_tightened) {
    on_change_(keyword_, rule, Risk::refuses_values, std::move(what));
  }

  template <typename Number, typename Tighter>
  void bound(const std::optional<Number>& before, const std::optional<Number>& after, Tighter is_tighter) {
    if (!after || (before && !is_tighter(*after, *before))) return;
    tightened(before ? fmt::format("{} goes from {} to {}", name_of(keyword_), *before, *after)
                     : fmt::format("{} {} is added", name_of(keyword_), *after));
  }

  void maximum() {
    // From 2^63 a maximum wraps around in the server, so raising it that far tightens it.
    bound(a_.maximum, b_.maximum,
          [](double after, double before) { return after < before || (after >= 0x1p63 && before < 0x1p63); });
  }

  void multiple_of() {
    bound(a_.multiple_of, b_.multiple_of, [](double after, double before) {
      const bool divides = after >= 1 && after == std::trunc(after) && std::fmod(before, after) == 0;
      return after != before && !divides;
    });
  }

  void least_count(const CountRange& before, const CountRange& after) {
    if (after.min > 0) bound(before.min, after.min, std::greater());
  }

  void exclusive(bool before, bool after) {
    if (after && !before) tightened(fmt::format("{} is set", name_of(keyword_)));
  }

  void text(std::string_view before, std::string_view after) {
    if (after.empty() || after == before) return;
    tightened(fmt::format("the {} {} {}", name_of(keyword_), before.empty() ? "is now" : "changes to",
                          quote(after)));
  }

  void format() {
    // From 1.36 the server holds numbers to these two.
    const bool narrows_numbers =
        (b_.type == "integer" && b_.format == "int32") || (b_.type == "number" && b_.format == "float");
    if (narrows_numbers || is_checked_format(b_.format, newest_release)) text(a_.format, b_.format);
  }

  void nullable() {
    if (a_.nullable && !b_.nullable) tightened("null is no longer allowed");
  }

  void closure() {
    if (b_.allows_additional == false && a_.allows_additional != false)
      tightened("additionalProperties becomes false");
  }

  void enumeration() {
    if (b_.enumeration.empty() || std::ranges::equal(a_.enumeration, b_.enumeration)) return;
    if (a_.enumeration.empty()) return tightened("an enum is added", enum_narrowed);
    const auto key_of = [](const Value& v) {
      return v.is_string() ? std::string("\"").append(v.text()) : to_json(v);
    };
    std::set<std::string> kept;
    for (const Value& value : b_.enumeration) kept.insert(key_of(value));
    std::vector<std::string> lost;
    for (const Value& value : a_.enumeration) {
      if (!kept.contains(key_of(value))) lost.push_back(shown(value));
    }
    if (!lost.empty()) tightened("the enum loses " + list_some(lost, 3), enum_narrowed);
  }

  void combinator(bool changed) {
    if (changed)
      tightened(fmt::format("{} {}", name_of(keyword_), a_.has(keyword_) ? "changes" : "is added"),
                combinator_changed);
  }

  void list_type() {
    const std::string_view now = list_type_of(b_);
    if (now == list_type_of(a_)) return;
    if (now != "atomic")
      return tightened(fmt::format("the list becomes a {}", printable(now)), list_items_made_unique);
    on_change_(keyword_, merge_type_changed, Risk::changes_behaviour,
               "the list becomes atomic, so appliers that share it will conflict");
  }

  void list_keys() {
    const auto keys = [](const Schema& s) {
      return std::set(s.list_map_keys.begin(), s.list_map_keys.end());
    };
    if (a_.list_type == "map" && b_.list_type == "map" && keys(a_) != keys(b_)) {
      tightened("the list's keys change", list_items_made_unique);
    }
  }

  void map_type() {
    const bool is_atomic = b_.map_type == "atomic";
    if (is_atomic == (a_.map_type == "atomic")) return;
    on_change_(keyword_, merge_type_changed, Risk::changes_behaviour,
               is_atomic
                   ? "the object becomes atomic, so appliers that share it will conflict"
                   : "the object is no longer atomic, so an apply merges into it instead of replacing it");
  }

  void cel_rules() {
    const auto meaning = [](const CelRule& r) {
      return std::pair(trim(r.rule), r.optional_old_self.value_or(false));
    };
    std::set<std::pair<std::string_view, bool>> known;
    for (const CelRule& rule : a_.cel_rules) known.insert(meaning(rule));
    const auto added =
        std::ranges::find_if(b_.cel_rules, [&](const CelRule& r) { return !known.contains(meaning(r)); });
    if (added == b_.cel_rules.end()) return;
    on_change_(keyword_, cel_rule_changed, Risk::changes_behaviour,
               fmt::format("CEL was not evaluated, so stored objects may fail the new rule {}",
                           quote(trim(added->rule))));
  }

  const Schema& a_;
  const Schema& b_;
  Keyword keyword_;
  const OnKeywordChange& on_change_;
};

}  // namespace

void compare_keywords(const Schema& before, const Schema& after, const OnKeywordChange& on_change) {
  // Only `nullable` can change in a stand-in, which has no keywords.
  auto keywords = before.keywords | after.keywords;
  keywords.set(static_cast<std::size_t>(Keyword::nullable));
  for (std::size_t i = 0; i < keyword_count; ++i) {
    if (keywords.test(i)) Comparison(before, after, static_cast<Keyword>(i), on_change).run();
  }
}

}  // namespace crdgate
