#include "validation/verdict/old_faults.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/text.hpp"
#include "validation/rules/not_checked.hpp"

namespace crdgate {

constexpr Rule old_faults{
    "old-faults",
    Category::defect,
    Severity::warning,
    "An update keeps faults that the stored CRD already has.",
    "They never block it, since a denial would fix nothing. "
    "It is a warning in the webhook and `info` in `crdgate diff`. "
    "`crdgate check` and `crdgate audit` list the faults.",
    {.bad = R"(
type: integer
minimum: 10
maximum: 1
description: A size.
)",
     .good = R"(
type: integer
minimum: 1
description: A size.
)",
     .before = R"(
type: integer
minimum: 10
maximum: 1
)"},
};

namespace {

/// A fault is known by its rule and its field, in any version, or by its message if it has no field.
std::pair<const Rule*, std::string_view> identity_of(const Finding& finding) {
  return {finding.rule, finding.field.empty() ? finding.message : finding.field};
}

}  // namespace

void drop_preexisting(Findings& findings, const Findings& stored_findings, const Crd& proposed,
                      FindingSink& sink) {
  std::set<std::pair<const Rule*, std::string_view>> had;
  for (const Finding& finding : stored_findings) had.insert(identity_of(finding));
  const auto old = std::ranges::stable_partition(findings, [&](const Finding& f) {
    return f.severity < Severity::warning || f.rule == &not_checked || !had.contains(identity_of(f));
  });
  if (old.empty()) return;
  std::ranges::stable_sort(old, std::greater(), &Finding::severity);
  constexpr std::size_t most_examples = 3;
  constexpr std::size_t longest_field_shown = 80;
  std::set<const Rule*> shown;
  std::vector<std::string> examples;
  for (const Finding& finding : old) {
    if (examples.size() == most_examples || !shown.insert(finding.rule).second) continue;
    examples.push_back(fmt::format("{}{}{}", finding.rule->id, finding.field.empty() ? "" : " at ",
                                   shorten(finding.field, longest_field_shown)));
  }
  sink.add(old_faults, {"", proposed.source.position()},
           fmt::format("the CRD keeps {} that it already had, such as {}", count_of(old.size(), "fault"),
                       fmt::join(examples, ", ")),
           "Old faults never block an update; crdgate check lists them.");
  findings.erase(old.begin(), old.end());
}

}  // namespace crdgate
