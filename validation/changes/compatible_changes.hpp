#pragma once

#include <map>
#include <string>
#include <vector>

#include "validation/changes/api_change.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

inline constexpr std::string_view field_added = "field-added";
inline constexpr std::string_view enum_values_added = "enum-values-added";

struct CompatibleChanges {
  std::vector<ApiChange> changes;
  /// For a version and a field that it loses, the new field that looks like its successor.
  std::map<std::pair<std::string, std::string>, std::string> renames;
};

/// What is added or deprecated, and each simple keyword that differs. It does not judge the risk of any: that
/// is the plan's job.
CompatibleChanges compatible_changes(const Crd& before, const Crd& after);

ApiChange added_crd(const Crd& crd);

}  // namespace crdgate
