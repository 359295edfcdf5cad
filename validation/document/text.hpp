#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace crdgate {

constexpr bool is_continuation_byte(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

/// Removes the first code point from a text that is not empty. A byte that is not UTF-8 gives U+FFFD.
char32_t take_code_point(std::string_view& text);
std::size_t count_code_points(std::string_view text);

/// Cut to at most `max_bytes` between two code points, ending in "..." if anything was cut.
std::string shorten(std::string_view text, std::size_t max_bytes);

/// Safe for one line of a terminal: controls, line separators and direction overrides are written as escapes.
std::string printable(std::string_view text);

/// A user's text for a message: shortened, printable and in double quotes.
std::string quote(std::string_view text);

/// One word for a POSIX shell, quoted only if it needs to be.
std::string shell_word(std::string_view text);

/// "100,000".
std::string with_commas(std::uint64_t number);

/// "1 object", "2 objects".
std::string count_of(std::size_t count, std::string_view noun);

/// "a, b and c".
std::string join_in_words(std::span<const std::string> parts);

/// "a, b, c and 4 more".
std::string list_some(std::span<const std::string> words, std::size_t at_most);
/// The same, where `words` holds only the first few of `total`.
std::string list_first(std::span<const std::string> words, std::size_t total);

/// Trimmed, and with each run of white space made one space.
std::string on_one_line(std::string_view text);

std::string lower_case(std::string_view text);
std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// The candidate that `word` is most likely a misspelling of, if any is close. It reads every
/// candidate, so a caller with many words and many candidates must limit its searches.
std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace crdgate
