#include "validation/document/text.hpp"

#include <algorithm>
#include <numeric>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/byte_runs.hpp"

namespace crdgate {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

bool is_unsafe(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069) || c == 0xFEFF || c == replacement_character;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min({replaced, row[i] + 1, row[i - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

char32_t take_code_point(std::string_view& text) {
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const auto decoded = utf::utf_traits<char>::decode(next, text.data() + text.size());
  const bool valid = decoded != utf::illegal && decoded != utf::incomplete;
  text.remove_prefix(valid ? next - text.data() : 1);
  return valid ? decoded : replacement_character;
}

std::size_t count_code_points(std::string_view text) {
  return text.size() - std::ranges::count_if(text, is_continuation_byte);
}

std::string shorten(std::string_view text, std::size_t max_bytes) {
  constexpr std::string_view ellipsis = "...";
  if (text.size() <= max_bytes) return std::string(text);
  std::size_t end = max_bytes - std::min(max_bytes, ellipsis.size());
  while (end > 0 && is_continuation_byte(text[end])) --end;
  return std::string(text.substr(0, end)).append(ellipsis.substr(0, max_bytes));
}

std::string printable(std::string_view text) {
  std::string result(text.substr(0, length_while(text, is_printable_ascii)));
  text.remove_prefix(result.size());
  while (!text.empty()) {
    const std::string_view before = text;
    const char32_t c = take_code_point(text);
    if (c == '\n') {
      result += "\\n";
    } else if (is_unsafe(c)) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned>(c));
    } else {
      result += before.substr(0, before.size() - text.size());
    }
  }
  return result;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest_quotation = 120;
  return '"' + printable(shorten(text, longest_quotation)) + '"';
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("-_./:@=,+").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return fmt::format("'{}'", fmt::join(split(text, '\''), R"('\'')"));
}

std::string with_commas(std::uint64_t number) {
  std::string text = fmt::to_string(number);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, ",");
  return text;
}

std::string count_of(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string join_in_words(std::span<const std::string> parts) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    text.append(i == 0 ? "" : i + 1 == parts.size() ? " and " : ", ").append(parts[i]);
  }
  return text;
}

std::string list_some(std::span<const std::string> words, std::size_t at_most) {
  return list_first(words.first(std::min(words.size(), at_most)), words.size());
}

std::string list_first(std::span<const std::string> words, std::size_t total) {
  std::string result = fmt::to_string(fmt::join(words, ", "));
  if (words.size() < total) result += fmt::format(" and {} more", total - words.size());
  return result;
}

std::string on_one_line(std::string_view text) {
  std::string line;
  for (const char c : trim(text)) {
    const bool is_blank = c == ' ' || c == '\n' || c == '\t' || c == '\r';
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : c;
  }
  return line;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::optional<std::string_view> nearest(std::string_view word, std::span<const std::string_view> candidates) {
  constexpr std::size_t longest_word = 100;
  if (word.size() > longest_word) return std::nullopt;
  const std::string folded = lower_case(word);
  std::optional<std::string_view> best;
  // Long names share much, as all that start with x-kubernetes- do.
  std::size_t too_far = std::min<std::size_t>((word.size() + 2) / 3, 7) + 1;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() >= word.size() + too_far || word.size() >= candidate.size() + too_far) continue;
    const std::size_t distance = edit_distance(folded, lower_case(candidate));
    if (distance < too_far) {
      best = candidate;
      too_far = distance;
    }
  }
  return best;
}

}  // namespace crdgate
