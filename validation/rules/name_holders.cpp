#include "validation/rules/name_holders.hpp"

#include "validation/rules/conflicts.hpp"

namespace crdgate {

void NameHolders::install(InstalledNames names) {
  InstalledNames& entry = installed_[names.crd];
  for (const auto& [claim, key] : claims_of(entry.names)) {
    holders_[Name(claim.is_kind, claim.name)].erase({entry.group, entry.crd});
  }
  entry = std::move(names);
  for (const auto& [claim, key] : claims_of(entry.names)) {
    holders_[Name(claim.is_kind, claim.name)].emplace(entry.group, entry.crd);
  }
}

void NameHolders::for_each_holder(const Crd& crd,
                                  const std::function<void(const InstalledNames&)>& visit) const {
  std::set<std::string> found;
  for (const auto& [claim, key] : claims_of(crd.names)) {
    const auto of_name = holders_.find(Name(claim.is_kind, claim.name));
    if (of_name == holders_.end() || of_name->second.empty()) continue;
    const std::set<Holder>& holders = of_name->second;
    // Holders are sorted by group, so if any is of another group, the first or the last is.
    found.insert({holders.begin()->second, holders.rbegin()->second});
    auto in_group = holders.lower_bound(Holder(crd.group, ""));
    if (in_group != holders.end() && in_group->second == crd.name) ++in_group;
    if (in_group != holders.end()) found.insert(in_group->second);
  }
  for (const std::string& name : found) visit(installed_.at(name));
}

}  // namespace crdgate
