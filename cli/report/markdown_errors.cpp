#include "cli/report/markdown_errors.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/report/entries.hpp"
#include "cli/report/example_text.hpp"
#include "cli/report/markdown_text.hpp"
#include "validation/changes/change.hpp"
#include "validation/document/text.hpp"

namespace crdgate::markdown {
namespace {

constexpr std::size_t longest_error_message = 1000;
constexpr std::size_t longest_name = 300;
constexpr std::size_t most_open_places = 3;
constexpr std::size_t most_places = 40;

/// A line for each field of each CRD, with its versions.
std::vector<std::string> places_of(const ReportEntry& entry) {
  std::map<std::pair<std::string_view, std::string_view>, std::set<std::string>> versions;
  for (const auto& [owner, finding] : entry.places) {
    std::set<std::string>& of_field = versions[{owner->name, finding->field}];
    if (!finding->version.empty() && !owner->is_sample) of_field.insert(finding->version);
  }
  std::vector<std::string> lines;
  for (const auto& [place, of_field] : versions) {
    const auto& [crd, field] = place;
    const std::vector<std::string> listed(of_field.begin(), of_field.end());
    lines.push_back(fmt::format("{}{}{}{}", field.empty() ? "" : code(shorten(field, longest_name)) + " in ",
                                code(shorten(crd, longest_name)), listed.empty() ? "" : " ",
                                text(shorten(list_some(listed, 6), longest_name))));
  }
  return lines;
}

std::string title_of(const ReportEntry& entry, std::size_t number) {
  const Finding& finding = entry.finding();
  std::string message = text(shorten(finding.message, longest_error_message));
  if (finding.change != nullptr && !finding.change->renamed_to.empty())
    message += "; likely renamed to " + code(shorten(finding.change->renamed_to, longest_name));
  return fmt::format("\n**{}. {}**: {}\n\n", number, code(finding.rule->id), message);
}

std::string short_form(const ReportEntry& entry, std::size_t number) {
  return fmt::format("{}- {}\n", title_of(entry, number), list_some(places_of(entry), 1));
}

std::string full_form(const ReportEntry& entry, std::size_t number, bool offers_acceptance) {
  const Finding& finding = entry.finding();
  std::string form = title_of(entry, number);
  if (const std::optional<RuleTexts> rules = rule_texts_of(finding)) {
    const std::string removed = rules->old_rule.empty() ? "" : fmt::format("- {}\n", rules->old_rule);
    form += block(fmt::format("{}+ {}", removed, rules->new_rule), "diff") + "\n";
  }
  std::vector<std::string> places = places_of(entry);
  const std::size_t count = places.size();
  form += fmt::format("- **Where:** {}\n",
                      count > most_open_places ? list_some(places, 1) : join_in_words(places));
  if (finding.example) form += fmt::format("- **Example:** {}.\n", example_in_words(*finding.example, code));
  if (!finding.fix.empty())
    form += fmt::format("- **Fix:** {}\n", text(shorten(finding.fix, longest_error_message)));
  const bool can_be_accepted =
      offers_acceptance && finding.change != nullptr && entry.places.size() <= most_places;
  const std::string acceptance =
      can_be_accepted ? to_yaml(Exemption{.reason = "...", .changes = exemption_for(entry).changes}) : "";
  if (count <= most_open_places)
    return form + (can_be_accepted ? fmt::format("- **Or accept it:** {}\n", code(acceptance)) : "");
  if (count > most_places) {
    places.resize(most_places);
    places.push_back(fmt::format("and {} more", count - most_places));
  }
  return fmt::format("{}\n<details><summary>All its places{}</summary>\n\n- {}\n{}\n</details>\n", form,
                     can_be_accepted ? ", and the line that accepts it" : "", fmt::join(places, "\n- "),
                     can_be_accepted ? "\n" + block(acceptance, "yaml") : "");
}

}  // namespace

std::string errors_of(const Results& results, std::size_t room) {
  std::vector<ReportEntry> errors = entries_of(results);
  std::erase_if(errors, [](const ReportEntry& entry) { return entry.finding().severity != Severity::error; });
  if (errors.empty()) return "";
  // Every error gets its short form before any gets its full one.
  std::vector<std::string> forms;
  std::size_t size = 0;
  for (const ReportEntry& entry : errors) {
    std::string form = short_form(entry, forms.size() + 1);
    if (size + form.size() > room) break;
    size += form.size();
    forms.push_back(std::move(form));
  }
  std::size_t in_full = 0;
  for (; in_full < forms.size(); ++in_full) {
    std::string form = full_form(errors[in_full], in_full + 1, results.offers_acceptance);
    size = size - forms[in_full].size() + form.size();
    if (size > room) break;
    forms[in_full] = std::move(form);
  }
  std::string section = fmt::format("\n### Errors\n{}", fmt::join(forms, ""));
  if (in_full < errors.size()) {
    section += fmt::format("\nLeft out for lack of room: {}. `-o json` has them all.\n",
                           forms.size() < errors.size()
                               ? count_of(errors.size() - forms.size(), "error") + ", and details"
                               : "the details of " + count_of(errors.size() - in_full, "error"));
  }
  return section;
}

}  // namespace crdgate::markdown
