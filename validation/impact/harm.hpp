#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "validation/model/finding.hpp"

namespace crdgate {

/// Why a change could not be tried on an object.
struct Gap {
  /// The worst that the change could do to the object. It is `none` if the change was tried.
  HarmLevel possible = HarmLevel::none;
  /// A clause, and a sentence that says what to do, or is empty.
  std::string cause;
  std::string fix;
};

/// What one change does to one object.
struct Harm {
  void note(HarmLevel found, std::string_view where) {
    if (found <= level) return;
    level = found;
    path = where;
  }

  HarmLevel level = HarmLevel::none;
  /// The first place at which the object is harmed at that level, as Path::str() writes it.
  std::string path;
  /// That place in the schema, for a change that has no field of its own.
  std::string field;
  bool loses_data = false;
  /// It could not be created again.
  bool invalid = false;
  /// It could not be updated, even to add a label or remove a finalizer.
  bool frozen = false;
  /// Nor could its status be, since a write to `/status` runs every CEL rule.
  bool status_frozen = false;
  /// For the end of a version: the field managers that write the object through it.
  std::vector<std::string> managers;
  Gap gap;
};

/// By the change's position in its VersionPair. A change that does nothing to the object has no entry.
using Harms = std::map<std::size_t, Harm>;

/// The most that each kind of harm counts for, given how an object meets a version.
struct Exposure {
  HarmLevel of_violation(bool is_in_status) const {
    // Controllers rewrite `status`, so a value that is refused there does not last.
    return std::min(violation, is_in_status ? HarmLevel::minor : HarmLevel::serious);
  }

  HarmLevel loss;
  HarmLevel violation;
};

}  // namespace crdgate
