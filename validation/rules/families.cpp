#include "validation/rules/families.hpp"

#include <algorithm>
#include <set>

namespace crdgate {

std::vector<const Family*> families_behind(const Findings& findings) {
  std::set<const Rule*> broken;
  for (const Finding& finding : findings) broken.insert(finding.rule);
  std::vector<const Family*> families;
  for (const Family* family : crd_families) {
    if (std::ranges::any_of(family->rules, [&](const Rule* rule) { return broken.contains(rule); })) {
      families.push_back(family);
    }
  }
  return families;
}

void inspect(Inspection& inspection, std::span<const Family* const> families) {
  // As in the API server, a decoding error ends it: what the rules said of the holes that it left would be
  // noise.
  if (!inspection.crd.is_decoded()) return decoding_rules.check_crd(inspection);
  std::vector<decltype(Family::check_node)> node_checks;
  for (const Family* family : families) {
    if (family == &advice_rules && !inspection.standard.wants_advice) continue;
    if (family->check_crd != nullptr) family->check_crd(inspection);
    for (const Version& version : inspection.crd.versions) {
      if (family->check_version != nullptr) family->check_version(inspection, version);
    }
    if (family->check_node != nullptr) node_checks.push_back(family->check_node);
  }
  walk_schemas(inspection.crd, [&](const Node& node) {
    inspection.budget.spend(node_checks.size());
    for (const auto check : node_checks) check(inspection, node);
  });
}

}  // namespace crdgate
