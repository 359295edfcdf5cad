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
  static const RE2 key("'([^'\\[]*)'");
  static const RE2 slice(R"(\*|(?:-?\d+)?(?::(?:-?\d+)?){0,2})");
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

bool parse_into(JsonPathSteps& steps, Text text) {
  // Most paths are only fields, and a short run should not compile the other patterns.
  static const re2::LazyRE2 filter{
      R"(\[\?\(((?:[^)'"\n]|"(?:\\.|[^"\\\n])*"[^)\n]*|'(?:\\.|[^'\\\n])*'[^)\n]*)*)\)\])"};
  static const re2::LazyRE2 subscript{R"(\[([^\]\n]*)\])"};
  static const RE2 field(R"(\.((?:\\.|[^\s.,\[\]$@{}\\])*))");
  static const RE2 skipped("[ @$]+");
  static const re2::LazyRE2 literal{
      R"("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|[+-]?\d+(?:\.\d*)?|\}(?s:.*))"};
  static const re2::LazyRE2 descent_or_word{R"(\.\.(?:[\pL\pN_][^\s.,\[\]$@{}]*)?|[\pL_][^\s.,\[\]$@{}]*)"};
  while (!text.empty()) {
    Text inside;
    const bool is_bracket = text[0] == '[';
    if (is_bracket && RE2::Consume(&text, *filter, &inside)) {
      if (!is_filter(inside)) return false;
      steps.push_back({Kind::element});
    } else if (is_bracket && RE2::Consume(&text, *subscript, &inside)) {
      if (!parse_subscript(steps, {inside.data(), inside.size()})) return false;
    } else if (RE2::Consume(&text, skipped)) {
      continue;
    } else if (std::string name; !text.starts_with("..") && RE2::Consume(&text, field, &name)) {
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
