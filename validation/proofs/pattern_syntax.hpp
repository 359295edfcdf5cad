#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace crdgate {

/// The syntax tree of a Go regular expression.
struct PatternNode {
  enum class Kind { character, text_start, text_end, sequence, alternatives, repeat };

  Kind kind = Kind::sequence;
  /// For `character`: a pattern of its own that matches one code point, with the flags in force.
  std::string character;
  std::vector<PatternNode> parts;
  /// For `repeat`, which has one part.
  std::size_t min = 0;
  std::optional<std::size_t> max;
};

/// Parses a pattern that Go accepts. Gives nothing if it names a character outside ASCII, or uses Unicode
/// classes, word boundaries, `\Q`, octal or braced escapes, `(?m)`, or more than 64 nested groups.
std::optional<PatternNode> parse_pattern(std::string_view pattern);

}  // namespace crdgate
