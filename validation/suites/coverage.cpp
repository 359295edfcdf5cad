#include "validation/suites/coverage.hpp"

#include <algorithm>

namespace crdgate {
namespace {

void collect_rules(const Schema& schema, const Path& path, std::string_view version,
                   std::vector<RuleUse>& rules) {
  if (!schema.has_cel_rules) return;
  for (const CelRule& rule : schema.cel_rules) rules.push_back({&rule, version, path.field()});
  for (const auto& [name, property] : schema.properties)
    collect_rules(property, path.key(name), version, rules);
  if (schema.additional_properties)
    collect_rules(*schema.additional_properties, path.entry(""), version, rules);
  if (schema.items) collect_rules(*schema.items, path.index(0), version, rules);
}

}  // namespace

void RuleCoverage::add(std::string_view version, const WriteResult& write) {
  written_versions_.insert(version);
  passed_.insert(write.passed_rules.begin(), write.passed_rules.end());
  for (const Violation& violation : write.violations) {
    if (!violation.exceeds_write_budget) refused_.insert(violation.rule);
  }
}

std::vector<RuleUse> RuleCoverage::rules() const {
  std::vector<RuleUse> rules;
  // Versions that were written alike share their schema.
  std::set<const Schema*> seen;
  for (const Version& version : crd_.versions) {
    if (version.schema && (version.served || written_versions_.contains(version.name)) &&
        seen.insert(version.schema.get()).second)
      collect_rules(*version.schema, Path(), version.name, rules);
  }
  for (RuleUse& use : rules) {
    use.has_refused = refused_.contains(use.rule);
    use.has_passed = passed_.contains(use.rule);
  }
  std::ranges::stable_sort(rules, {}, [](const RuleUse& use) { return use.rule->source.position(); });
  return rules;
}

}  // namespace crdgate
