#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/report/audit_results.hpp"
#include "cli/report/baseline.hpp"
#include "validation/document/text.hpp"
#include "validation/rules/conflicts.hpp"
#include "validation/rules/installed.hpp"

namespace crdgate {
namespace {

/// Of two CRDs that claim one name, the second to be installed is denied. A restore may use any order, so
/// both need the exemption.
std::vector<std::string> crds_sharing_a_name(const Crd& crd, const ClusterAudit& audit) {
  std::vector<std::string> names;
  for (const AuditedCrd& other : audit.crds) {
    if (other.outline && other.outline->group == crd.group && share_a_name(crd.names, other.outline->names)) {
      names.push_back(other.name);
    }
  }
  return names;
}

/// One exemption for each rule, naming only the fields that break it today.
std::vector<Exemption> exemptions_for(const AuditedCrd& crd, const ClusterAudit& audit) {
  std::map<std::string_view, std::vector<const Finding*>> errors;
  for (const Finding& finding : crd.verdict.findings) {
    const bool is_only_audited = std::ranges::count(installed_rules.rules, finding.rule) > 0;
    if (finding.severity == Severity::error && !is_only_audited) errors[finding.rule->id].push_back(&finding);
  }
  std::vector<Exemption> exemptions;
  for (const auto& [rule, findings] : errors) {
    std::set<std::string> fields;
    for (const Finding* finding : findings) fields.insert(finding->field);
    if (fields.contains("")) fields.clear();
    exemptions.push_back(
        {.crds = {crd.name},
         .rules = {std::string(rule)},
         .fields = {fields.begin(), fields.end()},
         .reason = fmt::format("Already installed{}{}: {}", crd.installer.empty() ? "" : " by ",
                               crd.installer, shorten(findings.front()->message, 200))});
    if (findings.front()->rule == &name_taken) {
      exemptions.back().crds = crds_sharing_a_name(*crd.outline, audit);
      exemptions.back().fields = {"spec.names"};
    }
  }
  return exemptions;
}

}  // namespace

std::string policy_exempting(const ClusterAudit& audit, const std::string& base_policy,
                             std::span<const InputError> unchecked) {
  std::vector<Exemption> exemptions;
  for (const AuditedCrd& crd : audit.crds)
    std::ranges::move(exemptions_for(crd, audit), std::back_inserter(exemptions));
  return "# With this policy, the CRDs that were audited can be installed again.\n" +
         extended_policy(base_policy, exemptions, {}, unchecked);
}

}  // namespace crdgate
