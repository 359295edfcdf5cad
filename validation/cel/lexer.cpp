#include "validation/cel/lexer.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <string>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "validation/cel/environment.hpp"
#include "validation/document/text.hpp"

namespace crdgate::cel {
namespace {

bool is_decimal_digit(char c) {
  return c >= '0' && c <= '9';
}
bool is_hex_digit(char c) {
  return std::isxdigit(static_cast<unsigned char>(c)) != 0;
}
bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || is_decimal_digit(c) || c == '_';
}

constexpr std::array<std::string_view, 4> curly_quotes{"\u201c", "\u201d", "\u2018", "\u2019"};

CompileError unclosed_string(std::size_t at, std::string_view quotes, std::string_view content) {
  const auto* curly = std::ranges::find_if(
      curly_quotes, [&](std::string_view sign) { return content.find(sign) != std::string_view::npos; });
  return {
      at, "a string is not closed",
      fmt::format("End it with {}{}.", quotes,
                  curly != curly_quotes.end() ? fmt::format(", not with the curly quote {}", *curly) : "")};
}

CompileError unknown_sign(std::size_t at, std::string_view sign) {
  if (std::ranges::count(curly_quotes, sign) > 0) {
    return {
        at, fmt::format("the curly quote {} is not part of CEL", sign),
        R"(Use straight quotes. gofmt turns '' in a Go comment into one curly quote, so write an empty string there as "".)"};
  }
  const bool is_half = sign == "=" || sign == "&" || sign == "|";
  return {at, fmt::format("{} is not part of CEL", quote(sign)),
          is_half ? fmt::format("Did you mean {0}{0}?", sign) : "Remove it, or put it in a string."};
}

class Lexer {
 public:
  Lexer(std::string_view text, Release release, Arena& arena)
      : text_(text), release_(release), arena_(arena) {}

  Token next() {
    skip_blanks();
    start_ = at_;
    if (at_ == text_.size()) return token(Token::Class::end);
    if (is_decimal_digit(peek()) || (peek() == '.' && is_decimal_digit(peek(1)))) return number();
    const bool is_bytes = take_one_of("bB");
    const bool is_raw = take_one_of("rR");
    if (peek() == '\'' || peek() == '"') return quoted(is_bytes, is_raw);
    at_ = start_;
    return is_name_character(peek()) ? word() : symbol();
  }

 private:
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  std::string_view rest() const { return text_.substr(at_); }

  bool take_one_of(std::string_view characters) {
    const bool found = std::ranges::find(characters, peek()) != characters.end();
    if (found) ++at_;
    return found;
  }
  void take_while(bool (*test)(char)) {
    while (test(peek())) ++at_;
  }

  Token token(Token::Class what) const {
    return {what, static_cast<std::uint32_t>(start_), text_.substr(start_, at_ - start_)};
  }

  void skip_blanks() {
    while (true) {
      if (peek() == '/' && peek(1) == '/') {
        at_ = std::min(text_.find('\n', at_), text_.size());
      } else if (!take_one_of(" \t\r\n\f")) {
        return;
      }
    }
  }

  Token word() {
    take_while(is_name_character);
    Token result = token(Token::Class::name);
    if (result.text == "true" || result.text == "false" || result.text == "null" || result.text == "in") {
      result.what = Token::Class::symbol;
    }
    return result;
  }

  Token number() {
    bool is_real = false;
    if (rest().starts_with("0x") && is_hex_digit(peek(2))) {
      at_ += 2;
      take_while(is_hex_digit);
    } else {
      take_while(is_decimal_digit);
      if (peek() == '.' && is_decimal_digit(peek(1))) {
        is_real = take_one_of(".");
        take_while(is_decimal_digit);
      }
      const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
      if ((peek() == 'e' || peek() == 'E') && is_decimal_digit(peek(1 + sign))) {
        is_real = true;
        at_ += 1 + sign;
        take_while(is_decimal_digit);
      }
    }
    if (is_real) return token(Token::Class::real);
    return token(take_one_of("uU") ? Token::Class::unsigned_integer : Token::Class::integer);
  }

  Token symbol() {
    constexpr std::array<std::string_view, 6> pairs{"==", "!=", "<=", ">=", "&&", "||"};
    if (std::ranges::count(pairs, rest().substr(0, 2)) > 0) {
      at_ += 2;
    } else if (!take_one_of("()[]{}.,:?!<>+-*/%")) {
      std::string_view after = rest();
      take_code_point(after);
      const std::string_view sign = rest().substr(0, rest().size() - after.size());
      throw unknown_sign(at_, sign);
    }
    return token(Token::Class::symbol);
  }

  Token quoted(bool is_bytes, bool is_raw) {
    const std::string_view quotes = rest().substr(0, peek(1) == peek() && peek(2) == peek() ? 3 : 1);
    at_ += quotes.size();
    const std::size_t first = at_;
    std::string content;
    while (!rest().starts_with(quotes)) {
      const bool at_line_end = peek() == '\n' || peek() == '\r';
      if (at_ == text_.size() || (at_line_end && quotes.size() == 1)) {
        throw unclosed_string(start_, quotes, content);
      }
      if (peek() == '\\' && !is_raw) {
        unescape(is_bytes, content);
      } else if (take_one_of("\r")) {
        take_one_of("\n");
        content += '\n';
      } else {
        content += text_[at_++];
      }
    }
    const std::string_view written = text_.substr(first, at_ - first);
    at_ += quotes.size();
    return {is_bytes ? Token::Class::bytes : Token::Class::string, static_cast<std::uint32_t>(start_),
            content == written ? written : arena_.copy(content)};
  }

  void unescape(bool is_bytes, std::string& content) {
    constexpr std::string_view letters = "abfnrtv\\'\"?`";
    constexpr std::string_view meanings = "\a\b\f\n\r\t\v\\'\"?`";
    const char letter = peek(1);
    if (const std::size_t simple = letters.find(letter); simple != std::string_view::npos) {
      content += meanings[simple];
      at_ += 2;
      return;
    }
    const bool is_octal = letter >= '0' && letter <= '3';
    std::size_t length = 0;
    if (is_octal) length = 3;
    if (letter == 'x' || letter == 'X') length = 2;
    if (letter == 'u' && !is_bytes) length = 4;
    if (letter == 'U' && !is_bytes) length = 8;
    const std::size_t prefix = std::min<std::size_t>(is_octal ? 1 : 2, rest().size());
    const std::string_view digits = rest().substr(prefix, length);
    std::uint32_t code = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), code, is_octal ? 8 : 16);
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (length == 0 || digits.size() != length || parsed.ptr != digits.end() || code > 0x10FFFF ||
        (is_surrogate && release_.has(Feature::cel_surrogates_refused))) {
      throw CompileError(
          at_, fmt::format("{} is not an escape in CEL", printable(rest().substr(0, prefix + digits.size()))),
          "Double the backslash, or write the string raw, as r'...'.");
    }
    at_ += prefix + length;
    if (is_bytes) {
      content += static_cast<char>(code);
    } else {
      boost::locale::utf::utf_traits<char>::encode(is_surrogate ? 0xFFFD : code, std::back_inserter(content));
    }
  }

  std::string_view text_;
  Release release_;
  Arena& arena_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text, Release release, Arena& arena) {
  Lexer lexer(text, release, arena);
  std::vector<Token> tokens;
  tokens.reserve(text.size() / 3);
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().what != Token::Class::end);
  return tokens;
}

}  // namespace crdgate::cel
