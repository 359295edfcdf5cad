#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "validation/cel/arena.hpp"
#include "validation/model/release.hpp"

namespace crdgate::cel {

struct Token {
  /// A `symbol` is an operator, a bracket, or one of `true`, `false`, `null` and `in`.
  enum class Class : std::uint8_t { name, symbol, integer, unsigned_integer, real, string, bytes, end };

  bool is(std::string_view symbol) const { return what == Class::symbol && text == symbol; }

  Class what;
  std::uint32_t offset;
  /// The token as written. For a string or bytes, the content without quotes and escapes.
  std::string_view text;
};

/// The last token is `end`. Tokens point into the text or the arena. Throws CompileError.
std::vector<Token> tokenize(std::string_view text, Release release, Arena& arena);

}  // namespace crdgate::cel
