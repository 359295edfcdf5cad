#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "validation/impact/loss.hpp"
#include "validation/model/path.hpp"

namespace crdgate {

/// What one change does to one object.
struct Harm {
  bool is_any() const { return loss == Loss::data || invalid || frozen; }

  /// Call it before setting the kind of harm that is found at `where`.
  void note_place(const std::string& where) {
    if (!is_any()) path = where;
    beyond_status = beyond_status || !is_within(where, ".status");
  }

  Loss loss = Loss::nothing;
  /// It could not be created again.
  bool invalid = false;
  /// It could not be updated, even to add a label or remove a finalizer.
  bool frozen = false;
  /// Nor could its status be, since a write to `/status` runs every CEL rule.
  bool status_frozen = false;
  /// Controllers rewrite `status`, so harm that lies only there does not last.
  bool beyond_status = false;
  /// The first place at which it is harmed, as Path::str() writes it.
  std::string path;
  /// Why a constraint could not be evaluated on it, if one could not.
  std::string unchecked;
};

/// By the change's position in its VersionPair.
using Harms = std::map<std::size_t, Harm>;

}  // namespace crdgate
