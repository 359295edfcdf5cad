#include "cli/report/entries.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include <fmt/format.h>

#include "cli/report/phrases.hpp"
#include "validation/changes/fingerprint.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// In an author's check, a message only adds to its change which version a write would go through.
std::string gist_of(const Finding& finding) {
  if (finding.example) return finding.change->describe();
  return finding.is_undecided ? finding.change->describe() + ", undecided" : finding.message;
}

/// An entry shows the message of its first place, and that about the storage version says most.
bool can_lead(const ReportEntry::Place& place) {
  if (!place.finding->example && !place.finding->is_undecided) return true;
  const Version* storage = place.owner->verdict.plan->proposed->storage_version();
  return storage != nullptr && storage->name == place.finding->version;
}

}  // namespace

std::string shared_part_of(const std::string& field, const Change* change) {
  // Two fields with the same new pattern have one type, whatever their names. The same bound says little.
  constexpr std::array<std::string_view, 6> telling{"pattern", "enum",  "x-kubernetes-validations",
                                                    "allOf",   "anyOf", "oneOf"};
  if (change != nullptr && std::ranges::count(telling, change->keyword.name) > 0) return "";
  std::string_view named = field;
  while (named.ends_with(".*")) named.remove_suffix(2);
  return field.substr(named.rfind('.') + 1);
}

std::vector<ReportEntry> entries_of(const Results& results) {
  std::vector<ReportEntry> entries;
  std::map<std::tuple<const Rule*, Severity, std::string, std::string, std::string>, std::size_t> alike;
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) {
      std::size_t index = entries.size();
      if (results.is_comparison && finding.change != nullptr && !finding.field.empty() &&
          finding.objects.empty()) {
        index = alike
                    .try_emplace({finding.rule, finding.severity, gist_of(finding),
                                  shared_part_of(finding.field, finding.change),
                                  values_of(*finding.change) + finding.fix},
                                 index)
                    .first->second;
      }
      if (index == entries.size()) entries.emplace_back();
      entries[index].places.push_back({&checked, &finding});
    }
  }
  for (ReportEntry& entry : entries) {
    const auto leader = std::ranges::find_if(entry.places, can_lead);
    if (leader != entry.places.end()) std::rotate(entry.places.begin(), leader, leader + 1);
  }
  if (results.is_comparison)
    std::ranges::stable_sort(entries, std::greater(),
                             [](const ReportEntry& one) { return one.finding().severity; });
  return entries;
}

bool is_change_and_error(const ReportEntry& entry) {
  return entry.finding().change != nullptr && entry.finding().severity == Severity::error;
}

Exemption exemption_for(const ReportEntry& entry) {
  constexpr std::size_t longest_reason = 200;
  Exemption exemption;
  for (const ReportEntry::Place& place : entry.places)
    exemption.changes.push_back(place.finding->fingerprint);
  // Copies of one CRD repeat a change.
  std::ranges::sort(exemption.changes);
  exemption.changes.erase(std::ranges::unique(exemption.changes).begin(), exemption.changes.end());
  const std::size_t others = entry.places.size() - 1;
  exemption.reason = fmt::format("{}{}: {}", subject_of(entry.owner(), entry.finding()),
                                 others > 0 ? " and " + count_of(others, "more place") : "",
                                 shorten(entry.finding().change->what, longest_reason));
  return exemption;
}

}  // namespace crdgate
