#include "cli/report/phrases.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/report/entries.hpp"
#include "cli/report/example_text.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

std::string subject_of(const Checked& checked, const Finding& finding) {
  std::string subject = checked.name.empty() ? "a CRD with no name" : checked.name;
  if (!checked.is_sample && !finding.version.empty()) subject.append(" ").append(finding.version);
  if (!finding.field.empty()) subject.append(" ").append(finding.field == "." ? "(root)" : finding.field);
  return printable(subject);
}

std::string full_message_of(const Checked& checked, const Finding& finding) {
  std::string text = fmt::format("{}\nIn: {}", finding.message, subject_of(checked, finding));
  if (const std::optional<RuleTexts> rules = rule_texts_of(finding)) {
    if (!rules->old_rule.empty()) text.append("\nOld rule: ").append(rules->old_rule);
    text.append("\nNew rule: ").append(rules->new_rule);
  }
  if (finding.example) text.append("\nExample: ").append(example_in_words(*finding.example));
  if (!finding.fix.empty()) text.append("\nFix: ").append(finding.fix);
  if (!finding.fingerprint.empty()) text.append("\nFingerprint: ").append(finding.fingerprint);
  return text;
}

std::string statement_of(const Suppression& suppression) {
  return fmt::format("{}{}{} was allowed by {}{}{}", suppression.rule->id,
                     suppression.field.empty() ? "" : " at ", printable(suppression.field),
                     suppression.kind == Suppression::Kind::waiver ? "a waiver" : "an exemption",
                     suppression.reason.empty() ? "" : ": ", printable(suppression.reason));
}

std::string summary_of(const Results& results) {
  struct Tally {
    std::size_t entries = 0;
    std::size_t places = 0;
    std::set<const Checked*> crds;
  };
  std::map<Severity, Tally, std::greater<>> tallies;
  for (const ReportEntry& entry : entries_of(results)) {
    Tally& tally = tallies[entry.finding().severity];
    ++tally.entries;
    tally.places += entry.places.size();
    for (const ReportEntry::Place& place : entry.places) {
      if (!place.owner->is_sample) tally.crds.insert(place.owner);
    }
  }
  std::vector<std::string> found;
  found.reserve(tallies.size());
  for (const auto& [severity, tally] : tallies) {
    found.push_back(count_of(tally.entries, severity == Severity::info ? "info finding" : name_of(severity)) +
                    (tally.places > tally.entries ? " at " + count_of(tally.places, "place") : ""));
  }
  const auto samples = static_cast<std::size_t>(std::ranges::count_if(results.checked, &Checked::is_sample));
  const std::size_t crds = results.checked.size() - samples;
  const bool counts_resources = results.resources && results.resources->has_schema_source;
  std::vector<std::string> subjects;
  if (crds > 0 || !counts_resources) subjects.push_back(count_of(crds, "CRD"));
  if (counts_resources) {
    subjects.push_back(count_of(results.resources->checked, "resource"));
    if (results.resources->updates > 0)
      subjects.back() += fmt::format(" ({})", count_of(results.resources->updates, "update"));
  } else if (samples > 0) {
    subjects.push_back(count_of(samples, "sample object"));
  }
  std::string summary =
      fmt::format("{} in {}", found.empty() ? "No findings" : join_in_words(found), join_in_words(subjects));
  if (results.is_comparison && samples == 0 && !found.empty() && tallies.begin()->second.crds.size() < crds) {
    summary = fmt::format("{} in {} of {} CRDs", found.front(), tallies.begin()->second.crds.size(), crds);
    if (found.size() > 1) summary += ", and " + join_in_words(std::span(found).subspan(1));
  }
  if (!results.input_errors.empty()) summary += ", but not everything could be checked";
  return summary + ".";
}

}  // namespace crdgate
