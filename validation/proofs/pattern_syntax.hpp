#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Assumes: Go compiles the pattern.
// Concludes: a tree that matches the same strings, in which a part that is not understood is an opaque node.
// Example: `^\pL+|a` has two alternatives. The first is the start of the text, and then a repeat of an opaque
// node.
namespace crdgate {

struct PatternNode {
  enum class Kind {
    character,
    /// A word boundary, or one code point that is named with more than ASCII: `é`, `\pL`, `\x{e9}` or `\351`.
    opaque,
    text_start,
    text_end,
    sequence,
    alternatives,
    repeat
  };

  Kind kind = Kind::sequence;
  /// For `character`: a pattern of its own that matches one code point, with the flags in force.
  std::string character;
  std::vector<PatternNode> parts;
  /// For `repeat`, which has one part: how often that matches. For `opaque`, `min` is how many code points it
  /// matches.
  std::size_t min = 0;
  std::optional<std::size_t> max;
};

/// The root is always of the kind `alternatives`. Gives nothing for `(?m)` and `\Q`, which change what `^`
/// and `$` mean, and for more than 64 nested groups.
std::optional<PatternNode> parse_pattern(std::string_view pattern);

}  // namespace crdgate
