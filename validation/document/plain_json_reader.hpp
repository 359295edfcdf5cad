#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "validation/document/byte_runs.hpp"
#include "validation/document/text.hpp"
#include "validation/document/value.hpp"

namespace crdgate {

/// Gives the events of nlohmann's parser and the positions of `JsonCursor`, several times as fast, for JSON
/// as an API server writes it. It judges no fault: at anything else it stops, and that parser must read the
/// text again.
class PlainJsonReader {
 public:
  explicit PlainJsonReader(std::string_view text) : rest_(text), line_start_(text.size()) {}

  /// Whether all of the text was read. The `builder` must limit the depth.
  template <typename Builder>
  bool read(Builder& builder) {
    return read_value(builder) && peek() == '\0' && rest_.empty();
  }

  /// Where the token that was just read began.
  Position take_token() const { return token_; }

  static std::string_view whole_string(std::string_view as_parsed) { return as_parsed; }

 private:
  /// A longer one must be read in pieces, between which the job's memory is checked.
  static constexpr std::size_t longest_string = std::size_t{256} << 10U;

  /// Skips white space, and gives the next byte, or NUL at the end.
  char peek() {
    for (; !rest_.empty(); rest_.remove_prefix(1)) {
      const char byte = rest_.front();
      if (byte > ' ' || (byte != ' ' && byte != '\n' && byte != '\t' && byte != '\r')) return byte;
      if (byte != '\n') continue;
      ++line_;
      line_start_ = rest_.size() - 1;
    }
    return '\0';
  }

  char begin_token() {
    const char byte = peek();
    token_ = {line_, static_cast<std::uint32_t>(line_start_ - rest_.size()) + 1};
    return byte;
  }

  bool take(char mark) {
    if (peek() != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take_word(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  template <typename Builder>
  bool read_value(Builder& builder) {
    switch (begin_token()) {
      case '{': return take('{') && builder.start_object(0) && read_members(builder) && builder.end_object();
      case '[': return take('[') && builder.start_array(0) && read_items(builder) && builder.end_array();
      case '"': return read_string() && builder.string(string_);
      case 't': return take_word("true") && builder.boolean(true);
      case 'f': return take_word("false") && builder.boolean(false);
      case 'n': return take_word("null") && builder.null();
      default: return read_number(builder);
    }
  }

  template <typename Builder>
  bool read_members(Builder& builder) {
    for (bool is_first = true; !take('}'); is_first = false) {
      if (!is_first && !take(',')) return false;
      if (begin_token() != '"' || !read_string() || !builder.key(string_)) return false;
      if (!take(':') || !read_value(builder)) return false;
    }
    return true;
  }

  template <typename Builder>
  bool read_items(Builder& builder) {
    for (bool is_first = true; !take(']'); is_first = false) {
      if ((!is_first && !take(',')) || !read_value(builder)) return false;
    }
    return true;
  }

  template <typename Builder>
  bool read_number(Builder& builder) {
    const std::string_view start = rest_;
    take_word("-");
    if (!take_word("0") && !take_digits()) return false;
    const bool has_fraction = take_word(".");
    if (has_fraction && !take_digits()) return false;
    const bool has_exponent = take_word("e") || take_word("E");
    if (has_exponent && !take_word("+")) take_word("-");
    if (has_exponent && !take_digits()) return false;

    const std::string_view number = start.substr(0, start.size() - rest_.size());
    if (double real = 0; has_fraction || has_exponent) {
      return parse_whole(number, real) && builder.number_float(real, {});
    }
    std::int64_t integer = 0;
    return parse_whole(number, integer) && builder.number_integer(integer);
  }

  static bool parse_whole(std::string_view text, auto& number, auto... base) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
    return error == std::errc() && end == text.data() + text.size();
  }

  bool take_digits() {
    const std::size_t count = length_while(rest_, [](auto byte) { return byte >= '0' && byte <= '9'; });
    rest_.remove_prefix(count);
    return count > 0;
  }

  std::string_view take_literal_run() {
    const std::string_view run = rest_.substr(
        0, length_while(rest_,
                        [](auto byte) { return is_printable_ascii(byte) && byte != '"' && byte != '\\'; }));
    rest_.remove_prefix(run.size());
    return run;
  }

  bool read_string() {
    rest_.remove_prefix(1);
    unescaped_.clear();
    for (;;) {
      const std::string_view run = take_literal_run();
      if (unescaped_.size() + run.size() > longest_string) return false;
      if (take_word("\"")) {
        string_ = unescaped_.empty() ? run : unescaped_.append(run);
        return true;
      }
      unescaped_ += run;
      if (!(take_word("\\") ? read_escape() : read_wide_character())) return false;
    }
  }

  /// Go writes `<`, `>`, `&` and control characters as `\u00XX`.
  bool read_escape() {
    constexpr std::string_view letters = "n\"\\t/rbf";
    constexpr std::string_view meanings = "\n\"\\\t/\r\b\f";
    if (rest_.size() < 2) return false;
    if (const std::size_t index = letters.find(rest_.front()); index != std::string_view::npos) {
      unescaped_ += meanings[index];
      rest_.remove_prefix(1);
      return true;
    }
    unsigned char code = 0;
    if (!take_word("u00") || rest_.size() < 2 || !parse_whole(rest_.substr(0, 2), code, 16)) return false;
    rest_.remove_prefix(2);
    unescaped_ += static_cast<char>(code);
    return code < 0x80;
  }

  bool read_wide_character() {
    const std::string_view start = rest_;
    // Malformed UTF-8 is read as U+FFFD.
    const char32_t code = rest_.empty() ? 0 : take_code_point(rest_);
    if (code < 0x7F || code == 0xFFFD) return false;
    const std::size_t size = start.size() - rest_.size();
    unescaped_ += start.substr(0, size);
    line_start_ -= size - 1;
    return true;
  }

  std::string_view rest_;
  std::uint32_t line_ = 1;
  /// The size of `rest_` at the start of the line, if each of its characters so far were one byte.
  std::size_t line_start_;
  Position token_;
  /// The last string, in the text or in `unescaped_`.
  std::string_view string_;
  std::string unescaped_;
};

}  // namespace crdgate
