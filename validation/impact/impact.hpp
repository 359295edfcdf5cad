#pragma once

#include <map>

#include "validation/impact/harm.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/model/object_tally.hpp"

namespace crdgate {

/// The objects that one change harms at one level.
struct HarmTally {
  ObjectTally objects;
  /// How many of them are harmed in each way.
  std::size_t lose_data = 0;
  std::size_t invalid = 0;
  std::size_t frozen = 0;
  bool status_frozen = false;
  ManagerNames managers;
  /// The first `Harm::field` among them.
  std::string field;
};

/// What one change does to the objects that were seen.
struct Impact {
  /// Keeps the names of up to `most_named` objects for each level.
  void add(const Value& metadata, const Harm& harm, std::size_t most_named);
  HarmLevel worst() const { return harmed.empty() ? HarmLevel::none : harmed.rbegin()->first; }

  std::map<HarmLevel, HarmTally> harmed;
  /// The objects on which the change could not be tried, and the first of the worst reasons.
  ObjectTally unchecked;
  Gap gap;
};

}  // namespace crdgate
