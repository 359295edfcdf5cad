#include "validation/verdict/change_list.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compatible_changes.hpp"
#include "validation/changes/plan.hpp"

namespace crdgate {
namespace {

using Section = ApiChange::Impact;

std::vector<ApiChange> risky_changes(const Plan& plan) {
  std::vector<ApiChange> listed;
  const auto add = [&](const Change& change) {
    listed.push_back(
        {.impact = change.risk == Risk::changes_behaviour ? Section::behaviour : Section::breaking,
         .kind = change.rule->id,
         .version = std::string(change.version),
         .field = change.field,
         .text = change.what,
         .keyword = change.keyword});
  };
  for (const PlannedScan& scan : plan.scans) {
    for (const VersionPair& pair : scan.pairs) std::ranges::for_each(pair.diff.changes, add);
  }
  std::ranges::for_each(plan.unscanned, add);
  return listed;
}

/// A change that can refuse a value is listed already, and need not be listed again as a mere difference.
void add_compatible(std::vector<ApiChange>& listed, CompatibleChanges compatible) {
  std::set<std::tuple<std::string, std::string, std::string_view>> keywords;
  for (ApiChange& change : listed) {
    keywords.emplace(change.version, change.field, change.keyword.name);
    const auto renamed = compatible.renames.find({change.version, change.field});
    if (change.kind == changes::field_removed.id && renamed != compatible.renames.end())
      change.renamed_to = renamed->second;
  }
  std::set<std::pair<std::string, std::string>> rename_targets;
  for (const ApiChange& change : listed) rename_targets.emplace(change.version, change.renamed_to);
  for (ApiChange& change : compatible.changes) {
    const bool is_rename =
        change.kind == field_added && rename_targets.contains({change.version, change.field});
    const bool is_listed = change.kind != enum_values_added && !change.keyword.name.empty() &&
                           keywords.contains({change.version, change.field, change.keyword.name});
    if (!is_rename && !is_listed) listed.push_back(std::move(change));
  }
}

void add_verdict_to(std::vector<ApiChange>& listed, const Verdict& verdict) {
  std::multimap<std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>,
                const Finding*>
      findings;
  for (const Finding& finding : verdict.findings) {
    if (finding.evidence)
      findings.insert({{finding.rule->id, finding.version, finding.field, finding.keyword.name}, &finding});
  }
  for (ApiChange& change : listed) {
    const auto [found, end] =
        findings.equal_range({change.kind, change.version, change.field, change.keyword.name});
    if (found == end) continue;
    const Finding& finding = *found->second;
    change.severity = finding.severity;
    if (finding.harmed_count > 0 || finding.is_incomplete || finding.is_suppressed ||
        finding.assumes_no_webhook || finding.evidence->risk == Risk::breaks_clients) {
      change.text = finding.message;
    }
    findings.erase(found);
  }
  // What no comparison of the two CRDs shows, such as a deletion by Helm.
  for (const auto& [key, finding] : findings) {
    listed.push_back({.impact = Section::breaking,
                      .kind = finding->rule->id,
                      .version = finding->version,
                      .field = finding->field,
                      .text = finding->message,
                      .severity = finding->severity});
  }
}

}  // namespace

std::vector<ApiChange> list_changes(const Request& request, const Verdict& verdict) {
  std::vector<ApiChange> listed;
  if (request.stored == nullptr) {
    listed = {added_crd(*request.proposed)};
  } else if (request.proposed == nullptr) {
    listed = {{.impact = Section::breaking, .kind = changes::crd_deleted.id, .text = "the CRD is removed"}};
  } else if (!request.stored->source["spec"].reads_like(request.proposed->source["spec"])) {
    WorkMeter meter;
    listed = risky_changes(plan_update(*request.stored, *request.proposed, meter));
    add_compatible(listed, compatible_changes(*request.stored, *request.proposed));
  }
  add_verdict_to(listed, verdict);
  for (ApiChange& change : listed)
    change.crd = (request.proposed != nullptr ? request.proposed : request.stored)->name;
  return listed;
}

}  // namespace crdgate
