#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "validation/model/sources.hpp"

namespace crdgate {

/// Finds the CRDs that hold a name, without reading all of them.
class NameHolders {
 public:
  /// From now on the CRD holds these names, in place of any that it held before.
  void install(InstalledNames names);

  /// As CrdIndex::for_each_name_holder.
  void for_each_holder(const Crd& crd, const std::function<void(const InstalledNames&)>& visit) const;

 private:
  /// A kind and a resource name do not conflict, even if they are spelt alike.
  using Name = std::pair<bool, std::string>;
  /// A CRD's group and name.
  using Holder = std::pair<std::string, std::string>;

  std::map<std::string, InstalledNames> installed_;
  std::map<Name, std::set<Holder>> holders_;
};

}  // namespace crdgate
