#include "validation/rules/rule_groups.hpp"

#include <algorithm>
#include <set>

namespace crdgate {

std::vector<const RuleGroup*> groups_behind(const Findings& findings) {
  std::set<const Rule*> broken;
  for (const Finding& finding : findings) broken.insert(finding.rule);
  std::vector<const RuleGroup*> groups;
  for (const RuleGroup* group : crd_rule_groups) {
    if (std::ranges::any_of(group->rules, [&](const Rule* rule) { return broken.contains(rule); })) {
      groups.push_back(group);
    }
  }
  return groups;
}

void inspect(RuleContext& context, std::span<const RuleGroup* const> groups) {
  std::vector<decltype(RuleGroup::check_node)> node_checks;
  for (const RuleGroup* group : groups) {
    if (group->is_advice && !context.options.wants_advice) continue;
    if (group->check_crd != nullptr) group->check_crd(context);
    for (const Version& version : context.crd.versions) {
      if (group->check_version != nullptr) group->check_version(context, version);
    }
    if (group->check_node != nullptr) node_checks.push_back(group->check_node);
  }
  walk_schemas(context.crd, [&](const Node& node) {
    context.meter.spend(node_checks.size());
    for (const auto check : node_checks) check(context, node);
  });
  for (const RuleGroup* group : groups) {
    if (group->check_last != nullptr) group->check_last(context);
  }
}

}  // namespace crdgate
