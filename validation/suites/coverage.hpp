#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "validation/model/crd.hpp"
#include "validation/objects/write.hpp"

namespace crdgate {

struct RuleUse {
  const CelRule* rule;
  std::string_view version;
  /// As `.spec.ports[*]`.
  std::string field;
  bool has_refused = false;
  bool has_passed = false;
};

/// What the CEL rules of one CRD were seen to do.
class RuleCoverage {
 public:
  /// The CRD must outlive this.
  explicit RuleCoverage(const Crd& crd) : crd_(crd) {}

  void add(std::string_view version, const WriteResult& write);

  /// Every rule of each version that is served or was tested, in the order of the file.
  std::vector<RuleUse> rules() const;

 private:
  const Crd& crd_;
  std::set<std::string_view> written_versions_;
  std::set<const CelRule*> refused_;
  std::set<const CelRule*> passed_;
};

}  // namespace crdgate
