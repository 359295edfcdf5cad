#include "validation/changes/compare_cel.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_keywords.hpp"
#include "validation/changes/wording.hpp"
#include "validation/document/text.hpp"
#include "validation/proofs/cel_case_analysis.hpp"

namespace crdgate {
namespace {

using RuleList = std::vector<const CelRule*>;

/// Takes out of both lists the rules that are in the other too. Messages play no part.
template <typename TextOf>
void drop_common(RuleList& one, RuleList& other, const TextOf& text_of) {
  if (one.empty() || other.empty()) return;
  const auto identity = [&](const CelRule* r) {
    return std::pair(text_of(*r), r->optional_old_self.value_or(false));
  };
  std::set<decltype(identity(nullptr))> in_one;
  std::set<decltype(identity(nullptr))> in_other;
  for (const CelRule* rule : one) in_one.insert(identity(rule));
  for (const CelRule* rule : other) in_other.insert(identity(rule));
  std::erase_if(one, [&](const CelRule* rule) { return in_other.contains(identity(rule)); });
  std::erase_if(other, [&](const CelRule* rule) { return in_one.contains(identity(rule)); });
}

std::string cel_type_of(const Schema& schema) {
  return schema.type.empty() && !schema.int_or_string ? "" : schema.type_name();
}

constexpr std::size_t longest_rule_shown = 200;

std::string text_of_rule(const CelRule& rule) {
  return printable(shorten(on_one_line(rule.rule), longest_rule_shown));
}

/// `former` may be null.
Change risky_rule(const CelRule& rule, const CelRule* former, bool refuses_only_edits) {
  return {.rule = &changes::cel_rule_changed,
          .risk = Risk::refuses_values,
          .position = rule.source["rule"].position(),
          .what = fmt::format("the CEL rule {} {}", rule.title(), former != nullptr ? "changes" : "is new"),
          .fix = former != nullptr
                     ? "Let the rule accept all that it did before, or make the change in a new version."
                     : "Limit the rule to fields and values that are new, or add it in a new version.",
          .refused = fmt::format("{} that breaks the CEL rule {}", refuses_only_edits ? "an edit" : "a value",
                                 rule.title()),
          .keyword = {name_of(Keyword::validations), former != nullptr ? quote(trim(former->rule)) : "",
                      quote(trim(rule.rule))},
          .cel_rules = {&rule},
          .former_rule = former,
          .refuses_only_edits = refuses_only_edits};
}

/// Empty for the formats that leave a string a string.
std::string cel_format_of(const Schema& schema) {
  constexpr std::array<std::string_view, 4> converted{"byte", "date", "date-time", "duration"};
  return schema.type == "string" && std::ranges::count(converted, schema.format) > 0
             ? std::string(schema.format)
             : "";
}

std::string cel_list_type_of(const Schema& schema) {
  if (schema.list_type != "map") return schema.list_type == "set" ? "set" : "";
  constexpr std::size_t longest_keys_shown = 80;
  return printable(
      shorten(fmt::format("map by {}", fmt::join(schema.list_map_keys, ", ")), longest_keys_shown));
}

}  // namespace

CelComparison::RuleDiff CelComparison::diff_of(const Schema& before, const Schema& after) {
  RuleDiff diff{.added = after.cel_rule_pointers(), .removed = before.cel_rule_pointers()};
  drop_common(diff.added, diff.removed, [](const CelRule& rule) { return rule.rule; });
  drop_common(diff.added, diff.removed, [&](const CelRule& rule) {
    meter_.spend(rule.rule.size());
    return normalized_text(rule);
  });
  if (!diff.added.empty() && !diff.removed.empty()) pair_replacements(diff);
  return diff;
}

/// The pairs that are most alike come first. A message counts for as much as all the words.
void CelComparison::pair_replacements(RuleDiff& diff) {
  // Among so many changes a likeness means little, and the search is quadratic.
  constexpr std::size_t most_pairs = 10'000;
  const std::size_t pairs = diff.added.size() * diff.removed.size();
  if (pairs > most_pairs) return;
  const double least_likeness = pairs == 1 ? 0.2 : 0.4;
  const std::vector<cel::ParsedRule> removed = cel::parse_rules(diff.removed, meter_);
  std::vector<std::tuple<double, const CelRule*, const CelRule*>> ranked;
  for (const cel::ParsedRule& is : cel::parse_rules(diff.added, meter_)) {
    for (const cel::ParsedRule& was : removed) {
      meter_.spend(is.words.size());
      const bool has_same_message = !is.rule->message.empty() && is.rule->message == was.rule->message;
      const double likeness = is.likeness_to(was) + (has_same_message ? 1 : 0);
      if (likeness >= least_likeness) ranked.emplace_back(-likeness, is.rule, was.rule);
    }
  }
  std::ranges::sort(ranked);
  for (const auto& [likeness, is, was] : ranked) {
    if (!diff.replaced.contains(is) && std::erase(diff.removed, was) > 0) diff.replaced[is] = was;
  }
}

std::vector<Change> CelComparison::new_rules(const PruningView& before, const PruningView& after) {
  if (after.schema().cel_rules.empty()) return {};
  RuleDiff diff = diff_of(before.schema(), after.schema());
  if (diff.added.empty()) return {};
  const std::vector<cel::ParsedRule> premises = cel::parse_rules(before.schema().cel_rule_pointers(), meter_);
  std::vector<Change> found;
  for (const CelRule* rule : diff.added) {
    const std::vector<cel::ParsedRule> parsed = cel::parse_rules(std::span(&rule, 1), meter_);
    if (!parsed.empty() && cel::is_implied(parsed.front(), premises, before, after, budget_)) continue;
    new_.insert(rule);
    const bool refuses_only_edits =
        !parsed.empty() && parsed.front().is_transition_rule() && !parsed.front().old_self_is_optional();
    found.push_back(risky_rule(*rule, diff.replaced[rule], refuses_only_edits));
  }
  return found;
}

std::vector<Change> CelComparison::harmless_differences(const Schema& before, const Schema& after) {
  const std::string_view keyword = name_of(Keyword::validations);
  if (before.source.written(keyword) == after.source.written(keyword)) return {};
  RuleDiff diff = diff_of(before, after);
  if (diff.added.empty() && diff.removed.empty()) {
    return {harmless_change(changes::documentation_changed, Proof::no_effect,
                            "the messages, reasons, layout or order of the CEL rules change", {keyword})};
  }
  std::vector<Change> found;
  for (const CelRule* rule : diff.added) {
    if (is_new(rule)) continue;
    if (const CelRule* former = diff.replaced[rule]) {
      const auto [was, is] = contrast(*former, *rule, longest_rule_shown);
      found.push_back(harmless_change(changes::cel_rule_replaced, Proof::by_cases,
                                      fmt::format("the CEL rule {} becomes {}", was, is),
                                      {keyword, was, is}));
    } else {
      found.push_back(harmless_change(changes::cel_rule_added, Proof::by_cases,
                                      "new CEL rule " + rule->title(), {keyword, "", text_of_rule(*rule)}));
    }
  }
  for (const CelRule* rule : diff.removed) {
    found.push_back(harmless_change(changes::cel_rule_removed, Proof::loosened,
                                    fmt::format("the CEL rule {} is removed", rule->title()),
                                    {keyword, text_of_rule(*rule), ""}));
  }
  return found;
}

std::vector<const CelRule*> CelComparison::rules_that_see(const DiffNode& node, Alteration alteration) {
  RuleList rules;
  // The rules of a value that comes or goes cannot fail for that, since they run only while it is there.
  for (const DiffNode* at = alteration == Alteration::reinterprets ? &node : node.parent; at != nullptr;
       at = at->parent) {
    if (at->schema == nullptr || at->schema->cel_rules.empty()) continue;
    const auto steps = node.steps_from(*at);
    meter_.spend(at->schema->cel_rules.size());
    for (const CelRule& rule : at->schema->cel_rules) {
      if (reads_.try_emplace(&rule, rule).first->second.sees(steps, alteration)) rules.push_back(&rule);
    }
  }
  return rules;
}

const CelRule* CelComparison::old_rule_that_sees(const DiffNode& node, Alteration alteration) {
  const RuleList rules = rules_that_see(node, alteration);
  const auto old = std::ranges::find_if_not(rules, [&](const CelRule* rule) { return is_new(rule); });
  return old != rules.end() ? *old : nullptr;
}

std::vector<KeywordChange> reinterpretations(const Schema& before, const Schema& after) {
  std::vector<KeywordChange> found;
  const auto compare = [&](Keyword keyword, std::string (*meaning)(const Schema&)) {
    KeywordChange change{name_of(keyword), meaning(before), meaning(after)};
    if (change.old_value != change.new_value) found.push_back(std::move(change));
  };
  const bool is_retyped = !has_same_type(before, after);
  if (is_retyped) compare(Keyword::type, cel_type_of);
  if (is_retyped || before.format != after.format) compare(Keyword::format, cel_format_of);
  if (before.list_type != after.list_type || before.list_map_keys != after.list_map_keys)
    compare(Keyword::list_type, cel_list_type_of);
  return found;
}

void collect_rules(const Schema& schema, std::vector<const CelRule*>& rules) {
  if (!schema.has_cel_rules) return;
  for (const CelRule& rule : schema.cel_rules) rules.push_back(&rule);
  for (const Property& property : schema.properties) collect_rules(property.schema, rules);
  if (schema.items) collect_rules(*schema.items, rules);
  if (schema.additional_properties) collect_rules(*schema.additional_properties, rules);
}

}  // namespace crdgate
