#pragma once

#include <string_view>
#include <vector>

namespace crdgate {

/// How one top-level alternative of a regular expression is anchored.
struct Alternative {
  bool starts_anchored = false;
  bool ends_anchored = false;
  /// It must match a character before a `^`, or after a `$`.
  bool impossible = false;
  /// It matches the empty text wherever it is tried.
  bool matches_anything = true;
};

/// For a pattern that compiles. Empty if `parse_pattern` declines it.
std::vector<Alternative> alternatives_of(std::string_view pattern);

}  // namespace crdgate
