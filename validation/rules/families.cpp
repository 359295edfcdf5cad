#include "validation/rules/families.hpp"

namespace crdgate {

void inspect(Inspection& inspection) {
  // As in the API server, a decoding error ends it: what the rules said of the holes that it left would be
  // noise.
  if (!inspection.crd.is_decoded()) return decoding_rules.check_crd(inspection);
  std::vector<decltype(Family::check_node)> node_checks;
  for (const Family* family : crd_families) {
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
