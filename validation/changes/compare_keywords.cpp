#include "validation/changes/compare_keywords.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_set>

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/wording.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/formats.hpp"
#include "validation/formats/numbers.hpp"
#include "validation/proofs/implied_bounds.hpp"

namespace crdgate {
namespace {

using namespace changes;

bool has_other_branches(const std::vector<Schema>& before, const std::vector<Schema>& after) {
  const auto alike = [](const Schema& x, const Schema& y) { return x.source.reads_like(y.source); };
  // Order means nothing, but proving a permutation takes quadratic time.
  constexpr std::size_t most_reordered = 64;
  return !after.empty() &&
         !(before.size() <= most_reordered ? std::ranges::is_permutation(before, after, alike)
                                           : std::ranges::equal(before, after, alike));
}

/// The `anyOf` that generators write beside `x-kubernetes-int-or-string`, which says no more than the flag.
bool only_restates_int_or_string(const Schema& s) {
  const auto& branches = s.combinators->any_of;
  return s.int_or_string && branches.size() == 2 && branches[0].type == "integer" &&
         branches[1].type == "string";
}

/// Whether one bound is below the other, even once the server has truncated both to compare an integer.
bool is_apart(std::optional<double> low, std::optional<double> high) {
  return low && high && std::trunc(*low) < std::trunc(*high);
}

std::string_view list_type_of(const Schema& s) {
  return s.list_type.empty() ? "atomic" : s.list_type;
}

class KeywordComparison {
 public:
  KeywordComparison(const Schema& before, const Schema& after, Keyword keyword)
      : a_(before), b_(after), keyword_(keyword) {}

  std::unique_ptr<Change> run() && {
    compare();
    return std::move(found_);
  }

 private:
  /// Has no `default`, so that a new keyword does not compile until it is compared.
  void compare() {
    const Bounds& was = *a_.bounds;
    const Bounds& is = *b_.bounds;
    switch (keyword_) {
      case Keyword::minimum: return number_bound(&Bounds::minimum, std::greater(), "a value below {}");
      case Keyword::maximum: return maximum();
      case Keyword::min_length:
        return least_count(was.length, is.length, "a string of fewer than {} characters");
      case Keyword::max_length:
        return bound(was.length.max, is.length.max, std::less(), "a string of more than {} characters");
      case Keyword::min_items:
        return least_count(was.item_count, is.item_count, "a list of fewer than {} items");
      case Keyword::max_items:
        return bound(was.item_count.max, is.item_count.max, std::less(), "a list of more than {} items");
      case Keyword::min_properties:
        return least_count(was.property_count, is.property_count, "an object with fewer than {} fields");
      case Keyword::max_properties:
        return bound(was.property_count.max, is.property_count.max, std::less(),
                     "an object with more than {} fields");
      case Keyword::multiple_of: return multiple_of();
      case Keyword::exclusive_minimum:
        return exclusive(Keyword::minimum, is.minimum, was.exclusive_minimum,
                         is.exclusive_minimum && is.minimum && !is_apart(is.minimum, was.minimum));
      case Keyword::exclusive_maximum:
        return exclusive(Keyword::maximum, is.maximum, was.exclusive_maximum,
                         is.exclusive_maximum && is.maximum && !is_apart(was.maximum, is.maximum));
      case Keyword::pattern: return text(a_.pattern, b_.pattern);
      case Keyword::format: return format();
      case Keyword::nullable: return nullable();
      case Keyword::additional_properties: return closure();
      case Keyword::enumeration: return enumeration();
      case Keyword::all_of:
      case Keyword::any_of:
      case Keyword::one_of:
      case Keyword::negation: return combinator();
      case Keyword::list_type: return list_type();
      case Keyword::list_map_keys: return list_keys();
      case Keyword::map_type: return map_type();

      // The schema walk compares the keywords that shape the value or what lies below it.
      case Keyword::type:
      case Keyword::int_or_string:
      case Keyword::embedded_resource:
      case Keyword::preserve_unknown_fields:
      case Keyword::properties:
      case Keyword::items:
      case Keyword::required:
      case Keyword::default_value:
      case Keyword::validations:
      // Documentation refuses nothing.
      case Keyword::title:
      case Keyword::description:
      case Keyword::example:
      case Keyword::external_docs:
      // The API server refuses a CRD that has one of the rest.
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

  Change& tightened(std::string what, std::string refused, const Rule& rule = constraint_tightened) {
    found_ = std::make_unique<Change>(
        Change{.rule = &rule,
               .risk = Risk::refuses_values,
               .what = std::move(what),
               .fix = "Keep allowing the old values, or make the change in a new version.",
               .refused = std::move(refused),
               .keyword = {name_of(keyword_)},
               .constraint = keyword_});
    return *found_;
  }

  void merge_type_changes(const char* what) {
    found_ = std::make_unique<Change>(Change{.rule = &merge_type_changed,
                                             .risk = Risk::changes_behaviour,
                                             .what = what,
                                             .fix = "Check that only one field manager applies it.",
                                             .keyword = {name_of(keyword_)}});
  }

  template <typename Number, typename Tighter>
  void bound(const std::optional<Number>& before, const std::optional<Number>& after, Tighter is_tighter,
             std::string_view refused) {
    if (!after || (before && !is_tighter(*after, *before))) return;
    const KeywordChange keyword{name_of(keyword_), before ? fmt::to_string(*before) : "",
                                fmt::to_string(*after)};
    tightened(change_in_words(keyword), fmt::format(fmt::runtime(refused), *after)).keyword = keyword;
  }

  /// From 1.36 no number passes a bound that does not fit the type and format, however loose it is.
  template <typename Tighter>
  void number_bound(std::optional<double> Bounds::* which, Tighter is_tighter, std::string_view refused) {
    const std::optional<double>& before = (*a_.bounds).*which;
    const std::optional<double>& after = (*b_.bounds).*which;
    if (before && after && before != after && !is_tighter(*after, *before) && has_fitting_bounds(a_) &&
        !NumberType{b_.type, b_.format}.holds(*after)) {
      const auto always = [](double, double) { return true; };
      bound(before, after, always, "any number from Kubernetes 1.36, since {} does not fit the type");
      if (found_)
        found_->what += ", which does not fit the type, and from Kubernetes 1.36 refuses every number";
      return;
    }
    bound(before, after, is_tighter, refused);
  }

  void maximum() {
    // From 2^63 a maximum wraps around in the server, so raising it that far tightens it.
    const auto is_tighter = [](double after, double before) {
      return after < before || (after >= 0x1p63 && before < 0x1p63);
    };
    number_bound(&Bounds::maximum, is_tighter, "a value above {}");
  }

  void multiple_of() {
    const auto is_tighter = [](double after, double before) {
      const bool divides = after >= 1 && after == std::trunc(after) && std::fmod(before, after) == 0;
      return after != before && !divides;
    };
    number_bound(&Bounds::multiple_of, is_tighter, "a value that is not a multiple of {}");
  }

  void least_count(const CountRange& before, const CountRange& after, std::string_view refused) {
    if (after.min > 0) bound(before.min, after.min, std::greater(), refused);
  }

  void exclusive(Keyword of_bound, std::optional<double> limit, bool before, bool after) {
    if (!after || before) return;
    tightened(fmt::format("{} is set", name_of(keyword_)), fmt::format("the value {}", limit.value_or(0)))
        .constraint = of_bound;
  }

  void text(std::string_view before, std::string_view after) {
    if (after.empty() || after == before) return;
    const std::string_view name = name_of(keyword_);
    tightened(fmt::format("the {} {} {}", name, before.empty() ? "is now" : "changes to", quote(after)),
              fmt::format("a value that does not match the {} {}", name, quote(after)))
        .keyword = {name, before.empty() ? "" : quote(before), quote(after)};
  }

  void format() {
    // From 1.36 the server checks that numbers fit `int32` and `float`.
    const bool narrows_numbers =
        (b_.type == "integer" && b_.format == "int32") || (b_.type == "number" && b_.format == "float");
    if (narrows_numbers || is_checked_format(b_.format, newest_release)) text(a_.format, b_.format);
    if (narrows_numbers && found_) found_->what += ", which Kubernetes enforces from 1.36";
  }

  void nullable() {
    if (!a_.nullable || b_.nullable) return;
    Change& change = tightened("null is no longer allowed", "null");
    change.constraint = Keyword::type;
    change.alteration = Alteration::removes;
  }

  void closure() {
    if (b_.allows_additional == false && a_.allows_additional != false) {
      tightened("additionalProperties becomes false", "a field that the schema does not declare");
    }
  }

  void enumeration() {
    if (b_.enumeration.empty() || std::ranges::equal(a_.enumeration, b_.enumeration)) return;
    if (a_.enumeration.empty()) {
      std::vector<std::string> first;
      std::ranges::transform(b_.enumeration.first(std::min<std::size_t>(b_.enumeration.size(), 5)),
                             std::back_inserter(first), shown_in_message);
      tightened(fmt::format("an enum of {} is added", list_first(first, b_.enumeration.size())),
                "a value that is not in the enum", enum_narrowed);
      return;
    }
    // Strings, which long enums are made of, are not copied.
    std::unordered_set<std::string_view> texts(b_.enumeration.size());
    std::set<std::string> others;
    for (const Value& value : b_.enumeration) {
      if (value.is_string()) {
        texts.insert(value.text());
      } else {
        others.insert(to_json(value));
      }
    }
    std::vector<std::string> first_lost;
    std::size_t lost = 0;
    for (const Value& value : a_.enumeration) {
      if (value.is_string() ? texts.contains(value.text()) : others.contains(to_json(value))) continue;
      if (++lost <= 3) first_lost.push_back(shown_in_message(value));
    }
    if (lost == 0) return;
    const std::string values = list_first(first_lost, lost);
    tightened("the enum loses " + values, (lost == 1 ? "the value " : "the values ") + values, enum_narrowed);
  }

  bool combinator_may_refuse_more() const {
    const Combinators& was = *a_.combinators;
    const Combinators& is = *b_.combinators;
    if (keyword_ == Keyword::all_of) return has_other_branches(was.all_of, is.all_of);
    if (keyword_ == Keyword::one_of) return has_other_branches(was.one_of, is.one_of);
    if (keyword_ == Keyword::any_of) {
      return !only_restates_int_or_string(b_) && has_other_branches(was.any_of, is.any_of);
    }
    return is.negation && !(was.negation && was.negation->source.reads_like(is.negation->source));
  }

  void combinator() {
    if (!combinator_may_refuse_more()) return;
    tightened(fmt::format("{} {}", name_of(keyword_), a_.has(keyword_) ? "changes" : "is added"),
              fmt::format("a value that fails its {}", name_of(keyword_)), combinator_changed);
  }

  void list_type() {
    const std::string_view now = list_type_of(b_);
    if (now == list_type_of(a_)) return;
    if (now == "atomic") {
      merge_type_changes("the list becomes atomic, so field managers that share it will conflict");
    } else {
      tightened(fmt::format("the list becomes a {}", printable(now)), "a list with repeated items",
                list_items_made_unique);
    }
    found_->keyword = {name_of(keyword_), printable(list_type_of(a_)), printable(now)};
  }

  void list_keys() {
    const auto keys = [](const Schema& s) {
      return std::set(s.list_map_keys.begin(), s.list_map_keys.end());
    };
    if (a_.list_type == "map" && b_.list_type == "map" && keys(a_) != keys(b_)) {
      tightened("the list's keys change", "a list in which two items have the same keys",
                list_items_made_unique)
          .constraint = Keyword::list_type;
    }
  }

  void map_type() {
    const bool is_atomic = b_.map_type == "atomic";
    if (is_atomic == (a_.map_type == "atomic")) return;
    merge_type_changes(
        is_atomic ? "the object becomes atomic, so field managers that share it will conflict"
                  : "the object is no longer atomic, so an apply merges into it instead of replacing it");
  }

  const Schema& a_;
  const Schema& b_;
  Keyword keyword_;
  std::unique_ptr<Change> found_;
};

}  // namespace

std::unique_ptr<Change> compare_keyword(const Schema& before, const Schema& after, Keyword keyword) {
  return KeywordComparison(before, after, keyword).run();
}

bool only_validates(Keyword keyword) {
  return keyword != Keyword::list_type && keyword != Keyword::list_map_keys && keyword != Keyword::map_type;
}

std::string shown_in_message(const Value& value) {
  constexpr std::size_t longest_value_shown = 60;
  return printable(shorten(to_json(value), longest_value_shown));
}

}  // namespace crdgate
