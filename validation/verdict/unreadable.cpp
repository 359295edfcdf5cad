#include "validation/verdict/unreadable.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include "validation/changes/change.hpp"
#include "validation/document/text.hpp"
#include "validation/model/keyword_traits.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

auto unreadable_values(const Crd& crd) {
  return crd.decoding_faults |
         std::views::filter([](const DecodingFault& f) { return f.kind == DecodingFault::Kind::wrong_type; });
}

bool is_in_schema(const DecodingFault& fault) {
  return fault.field.starts_with('.');
}

bool is_in_group(const Finding& finding, const RuleGroup& group) {
  return std::ranges::count(group.rules, finding.rule) > 0;
}

/// Which findings about a schema depend on one of its keywords.
enum class Reach {
  /// Only those about the keyword itself.
  keyword,
  /// Also the other faults of that schema.
  schema,
  /// Also the changes to its field.
  field,
  /// All at and below its field.
  subtree,
};

Reach reach_of(const DecodingFault& fault) {
  const bool wants_object = fault.hint == describe(Value::Kind::object);
  const std::optional<Keyword> keyword = keyword_named(fault.key);
  // The key of a property's schema, or of a part of a CEL rule.
  if (!keyword || fault.looks_like_keyword) return wants_object ? Reach::subtree : Reach::schema;
  const KeywordTraits traits = traits_of(*keyword);
  if (traits.only_documents()) return Reach::keyword;
  if (traits.shapes == KeywordTraits::Shapes::subtree) return Reach::subtree;
  if (traits.shapes == KeywordTraits::Shapes::pruning) return Reach::field;
  return traits.reads >= KeywordTraits::Reads::all_members ? Reach::schema : Reach::keyword;
}

bool depends_on_keyword(const Finding& finding, const DecodingFault& fault) {
  const Reach reach = reach_of(fault);
  // A rule's types and cost come from the schemas below it.
  const bool shapes_rules = reach >= Reach::field || fault.key.starts_with("max");
  if (shapes_rules && is_in_group(finding, cel_rules) && is_within(fault.field, finding.field)) return true;
  if (fault.key == "required" && is_in_group(finding, cel_pitfall_rules))
    return is_within(finding.field, fault.field);
  if (!is_within(finding.field, fault.field)) return false;
  if (reach == Reach::subtree) return true;
  const bool is_at_field = finding.field == fault.field;
  if (finding.change != nullptr && finding.change->keyword.name == fault.key &&
      (is_at_field || fault.key == "required"))
    return true;
  switch (finding.rule->category) {
    case Category::advice: return is_at_field;
    case Category::upgrade: return is_at_field && reach == Reach::field;
    default: return is_at_field && reach != Reach::keyword;
  }
}

/// `spec.versions[0].name` and `spec.versions[*].name` both give `spec.versions.name`.
std::string without_indexes(std::string_view field) {
  std::string plain;
  for (const std::string_view part : split(field, '[')) {
    plain += plain.empty() ? part : part.substr(part.find(']') + 1);
  }
  return plain;
}

bool depends_on_manifest_field(const Finding& finding, const DecodingFault& fault) {
  const std::string unreadable = without_indexes(fault.field);
  if (finding.field.starts_with('.')) {
    return unreadable == "spec.versions.schema" || unreadable == "spec.validation";
  }
  const std::string field = without_indexes(finding.field);
  return is_within(field, unreadable) || field == unreadable.substr(0, unreadable.rfind('.'));
}

bool depends_on(const Finding& finding, const DecodingFault& fault) {
  if (finding.field.empty() || finding.rule == &not_checked || is_in_group(finding, decoding_rules))
    return false;
  if (!finding.version.empty() && !fault.version.empty() && finding.version != fault.version) return false;
  if (!is_in_schema(fault)) return depends_on_manifest_field(finding, fault);
  return finding.field.starts_with('.') && depends_on_keyword(finding, fault);
}

/// Whether the finding says only that a part is missing which is there, but indented too far.
bool follows_from_indentation(const Finding& finding, const DecodingFault& fault) {
  if (finding.rule->category != Category::invalid || is_in_group(finding, decoding_rules)) return false;
  if (!finding.version.empty() && !fault.version.empty() && finding.version != fault.version) return false;
  const std::string missing = without_indexes(fault.belongs_at);
  // A CRD's name must be made of those two.
  if (finding.field == "metadata.name")
    return is_within("spec.group", missing) || is_within("spec.names.plural", missing);
  return is_within(without_indexes(finding.field), missing);
}

/// `subject` is "the CRD" or "the old CRD". Returns null if every value was read.
Finding* report_unreadable(const Crd& crd, std::string_view subject, Position position, FindingSink& sink) {
  constexpr std::size_t longest_field_shown = 120;
  std::vector<std::string> places;
  for (const DecodingFault& fault : unreadable_values(crd)) {
    const std::string field = shorten(fault.field, longest_field_shown);
    places.push_back(is_in_schema(fault) ? fmt::format("{} at {}", quote(fault.key), field) : field);
  }
  if (places.empty()) return nullptr;
  return &sink.add(
      not_checked, {"", position},
      fmt::format("{} has {} of the wrong type, and whatever depends on {} was not checked: {}", subject,
                  count_of(places.size(), "value"), places.size() == 1 ? "it" : "them", list_some(places, 3)),
      "Give each value the right type. If the file is a template, render it first.");
}

/// Whether the unreadable values can keep a harmful change from being seen or from being tried.
bool may_hide_harm(const Crd& crd, const Findings& findings) {
  return std::ranges::any_of(unreadable_values(crd), [&](const DecodingFault& fault) {
    const auto is_hidden_risk = [&](const Finding& finding) {
      return finding.evidence && finding.evidence->risk > Risk::changes_behaviour &&
             depends_on(finding, fault);
    };
    const std::string place = without_indexes(fault.field);
    const bool hides_schemas = is_in_schema(fault) ? reach_of(fault) >= Reach::schema
                                                   : is_within("spec.versions.schema", place) ||
                                                         is_within(place, "spec.versions.schema") ||
                                                         is_within(place, "spec.validation");
    return hides_schemas || std::ranges::any_of(findings, is_hidden_risk);
  });
}

}  // namespace

void drop_findings_on_unreadable(Findings& findings, const Crd& crd) {
  for (const DecodingFault& fault : crd.decoding_faults) {
    if (!fault.belongs_at.empty())
      std::erase_if(findings,
                    [&](const Finding& finding) { return follows_from_indentation(finding, fault); });
  }
  for (const DecodingFault& fault : unreadable_values(crd)) {
    std::erase_if(findings, [&](const Finding& finding) { return depends_on(finding, fault); });
  }
}

void set_aside_unreadable(Findings& findings, const Crd& proposed, const Crd* stored, FindingSink& sink) {
  for (const Crd* crd : {&proposed, stored}) {
    if (crd == nullptr) continue;
    Finding* report =
        report_unreadable(*crd, crd == stored ? "the old CRD" : "the CRD", proposed.source.position(), sink);
    // The objects were not read for whatever change the gap hides.
    if (report != nullptr && stored != nullptr && may_hide_harm(*crd, findings)) {
      report->evidence = {.risk = Risk::drops_data, .scan = ListStatus::Outcome::failed};
    }
    drop_findings_on_unreadable(findings, *crd);
  }
}

}  // namespace crdgate
