#include "validation/rules/json_path.hpp"

#include <algorithm>

#include <re2/re2.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using Kind = JsonPathStep::Kind;
using JsonPathSteps = std::vector<JsonPathStep>;
using Text = re2::StringPiece;

bool parse_into(JsonPathSteps& steps, Text text);

bool parses(Text text) {
  JsonPathSteps unused;
  return parse_into(unused, text);
}

/// A filter ends at its first closing parenthesis, so filters cannot nest and the recursion is shallow.
bool is_filter(Text inside) {
  static const RE2 comparison(R"(([^!<>=]+)[!<>=]+(.+))");
  Text left;
  Text right;
  return RE2::FullMatch(inside, comparison, &left, &right) ? parses(left) && parses(right) : parses(inside);
}

bool parse_subscript(JsonPathSteps& steps, std::string_view inside) {
  if (inside == "*") {
    steps.push_back({Kind::element});
    return true;
  }
  static const RE2 key("'([^'\\[]*)'");
  static const RE2 slice(R"((?:-?\d+)?(?::(?:-?\d+)?){0,2})");
  if (const auto parts = split(inside, ','); parts.size() > 1) {
    steps.push_back({Kind::opaque});
    JsonPathSteps unused;
    return std::ranges::all_of(parts,
                               [&](std::string_view part) { return parse_subscript(unused, trim(part)); });
  }
  const Text text(inside.data(), inside.size());
  // A quoted key is parsed again as a path, so dots in it still separate fields.
  if (std::string name; RE2::FullMatch(text, key, &name)) return parse_into(steps, "." + name);
  steps.push_back({Kind::element});
  return RE2::FullMatch(text, slice);
}

/// Takes the name after a dot, as it is written. A backslash escapes any character but a line break.
std::string take_field_name(Text& text) {
  constexpr std::string_view delimiters = " \t\n\f\r.,[]$@{}\\";
  std::size_t end = 1;
  while (end < text.size()) {
    const bool is_escape = text[end] == '\\' && end + 1 < text.size() && text[end + 1] != '\n';
    if (!is_escape && delimiters.find(text[end]) != std::string_view::npos) break;
    end += is_escape ? 2 : 1;
  }
  std::string name(text.substr(1, end - 1));
  text.remove_prefix(end);
  return name;
}

bool parse_into(JsonPathSteps& steps, Text text) {
  // Most paths are only fields and `[*]`, and a short run should not spend its time compiling patterns.
  static const re2::LazyRE2 filter{
      R"(\[\?\(((?:[^)'"\n]|"(?:\\.|[^"\\\n])*"[^)\n]*|'(?:\\.|[^'\\\n])*'[^)\n]*)*)\)\])"};
  static const re2::LazyRE2 literal{
      R"("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[+-]?\d+(?:\.\d*)?|\}(?s:.*))"};
  static const re2::LazyRE2 descent_or_word{R"(\.\.(?:[\pL\pN_][^\s.,\[\]$@{}]*)?|[\pL_][^\s.,\[\]$@{}]*)"};
  while (!text.empty()) {
    Text inside;
    const auto closing = text[0] == '[' ? text.find(']') : Text::npos;
    if (text.starts_with("[?(") && RE2::Consume(&text, *filter, &inside)) {
      if (!is_filter(inside)) return false;
      steps.push_back({Kind::element});
    } else if (closing != Text::npos && text.substr(0, closing).find('\n') == Text::npos) {
      if (!parse_subscript(steps, {text.data() + 1, closing - 1})) return false;
      text.remove_prefix(closing + 1);
    } else if (text[0] == ' ' || text[0] == '@' || text[0] == '$') {
      text.remove_prefix(1);
    } else if (text[0] == '.' && !text.starts_with("..")) {
      std::string name = take_field_name(text);
      const Kind kind = name == "*" ? Kind::opaque : Kind::field;
      std::erase(name, '\\');
      steps.push_back({kind, std::move(name)});
    } else if (RE2::Consume(&text, *literal) || RE2::Consume(&text, *descent_or_word)) {
      steps.push_back({Kind::opaque});
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::vector<JsonPathStep>> parse_json_path(std::string_view text) {
  // No real column has a longer path, and parsing a huge one could take quadratic time.
  constexpr std::size_t max_parsed_length = 4096;
  if (text.size() > max_parsed_length) return JsonPathSteps{{Kind::opaque}};
  JsonPathSteps steps;
  if (!parse_into(steps, {text.data(), text.size()})) return std::nullopt;
  return steps;
}

}  // namespace crdgate
