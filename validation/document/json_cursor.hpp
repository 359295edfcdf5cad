#pragma once

#include <iterator>
#include <string>
#include <string_view>

#include "validation/document/byte_runs.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

/// The input of nlohmann's parser. It notes where each token starts, which the parser does not report.
///
/// It also reads the plain prefix of each string itself, because the parser would copy every byte twice.
/// Anything that could be malformed ends the prefix, so the parser still decides what is valid JSON. A fuzz
/// target compares the result with the parser's own.
class JsonCursor {
 public:
  explicit JsonCursor(std::string_view text) : chunk_(text) {}
  explicit JsonCursor(const ChunkSource& source) : source_(&source) {}

  struct Iterator : std::iterator_traits<std::istreambuf_iterator<char>> {
    JsonCursor* cursor;

    char operator*() const { return cursor->chunk_.front(); }
    Iterator& operator++() {
      cursor->advance();
      return *this;
    }
    bool operator!=(const Iterator& /*end*/) const { return !cursor->at_end(); }
  };

  /// Where the token that the parser has just read began.
  Position take_token() {
    between_tokens_ = true;
    return token_;
  }

  /// The whole of the string that the parser has just read, of which it saw only the `rest`.
  std::string_view whole_string(std::string_view rest) { return plain_.append(rest); }

  bool only_space_is_left() {
    while (!at_end() && std::string_view(" \t\r\n").find(chunk_.front()) != std::string_view::npos) advance();
    return at_end();
  }

 private:
  bool at_end() {
    if (chunk_.empty() && source_ != nullptr) chunk_ = (*source_)();
    return chunk_.empty();
  }

  void advance() {
    const char byte = chunk_.front();
    chunk_.remove_prefix(1);
    if (between_tokens_ && byte > ' ' && byte != ',' && byte != ':') {
      token_ = here_;
      between_tokens_ = false;
      if (byte == '"') read_plain_prefix();
    }
    if (byte == '\n') {
      here_ = {here_.line + 1, 1};
    } else if (!is_continuation_byte(byte)) {
      ++here_.column;
    }
  }

  /// Plain means printable ASCII, and the escapes for a newline and a quote, which are common in
  /// descriptions.
  void read_plain_prefix() {
    const auto is_literal = [](auto byte) { return is_printable_ascii(byte) && byte != '"' && byte != '\\'; };
    const std::size_t before = chunk_.size();
    plain_.clear();
    while (true) {
      const std::size_t length = length_while(chunk_, is_literal);
      plain_ += chunk_.substr(0, length);
      chunk_.remove_prefix(length);
      if (!chunk_.starts_with(R"(\n)") && !chunk_.starts_with(R"(\")")) break;
      plain_ += chunk_[1] == 'n' ? '\n' : '"';
      chunk_.remove_prefix(2);
    }
    here_.column += static_cast<std::uint32_t>(before - chunk_.size());
  }

  std::string_view chunk_;
  const ChunkSource* source_ = nullptr;
  std::string plain_;
  Position here_{1, 1};
  Position token_{1, 1};
  bool between_tokens_ = true;
};

}  // namespace crdgate
