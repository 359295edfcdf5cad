#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "validation/examples/dice.hpp"
#include "validation/formats/pattern.hpp"
#include "validation/proofs/pattern_syntax.hpp"

namespace crdgate::examples {

/// A string of the format. Empty for a format that no API server checks.
std::string_view sample_of_format(std::string_view format);

/// Strings of the kinds that constraints tell apart, the plainest first.
std::span<const std::string_view> common_strings();

/// Makes strings that are likely to match a pattern. The caller checks that they do.
class StringMaker {
 public:
  explicit StringMaker(Patterns& patterns) : patterns_(patterns) {}

  /// The first choice everywhere, with repeats stretched until the string has `length` characters.
  std::string plain(std::string_view pattern, std::size_t length);
  std::string random(std::string_view pattern, Dice& dice);

 private:
  struct Draft {
    std::string text;
    /// With none, each choice is the first.
    Dice* dice = nullptr;
    /// How many characters to add beyond the fewest.
    std::size_t to_add = 0;
    /// Nested repeats can multiply to billions.
    std::size_t steps = 0;
  };

  const PatternNode* tree_of(std::string_view pattern);
  void write(const PatternNode& node, Draft& draft);
  void write_repeat(const PatternNode& node, Draft& draft);
  const std::string& members_of(const std::string& character);

  Patterns& patterns_;
  std::map<std::string, std::optional<PatternNode>, std::less<>> trees_;
  std::map<std::string, std::string> members_;
};

}  // namespace crdgate::examples
