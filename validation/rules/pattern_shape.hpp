#pragma once

#include <string_view>
#include <vector>

namespace crdgate {

/// What one top-level alternative of a regular expression does about the ends of the text.
struct Alternative {
  bool starts_anchored = false;
  bool ends_anchored = false;
  /// It must match a character before a `^`, or after a `$`.
  bool impossible = false;
  /// It matches the empty text wherever it is tried.
  bool matches_anything = true;
};

/// For a pattern that compiles. Empty if it sets flags or quotes text, which change what an anchor means.
std::vector<Alternative> alternatives_of(std::string_view pattern);

}  // namespace crdgate
