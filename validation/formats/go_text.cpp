#include "validation/formats/go_text.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/fixed_pattern.hpp"

namespace crdgate {
namespace {

/// A list's items, or an object's members as `key:value`.
template <typename PrintKey>
std::string joined_parts(const Value& value, std::string_view separator, PrintKey print_key,
                         std::string (*print)(const Value&)) {
  std::vector<std::string> parts;
  for (const Value& item : value.items()) parts.push_back(print(item));
  for (const auto& [key, member] : value.members()) parts.push_back(print_key(key) + ':' + print(member));
  return fmt::to_string(fmt::join(parts, separator));
}

/// Go escapes what HTML would read, and the line separators of Unicode.
std::string go_json_string(std::string_view text) {
  const std::string json = to_json(text);
  std::string result;
  for (std::string_view rest = json; !rest.empty();) {
    const std::string_view from = rest;
    const char32_t c = take_code_point(rest);
    if (std::u32string_view(U"<>&\u2028\u2029").find(c) != std::u32string_view::npos) {
      result += fmt::format("\\u{:04x}", std::uint32_t{c});
    } else {
      result += from.substr(0, from.size() - rest.size());
    }
  }
  return result;
}

std::string go_json_real(double number) {
  if (number == 0 || (std::abs(number) >= 1e-6 && std::abs(number) < 1e21)) return fixed_text(number);
  std::string text = go_real(number);
  if (const std::size_t exponent = text.find("e-0"); exponent != std::string::npos)
    text.erase(exponent + 2, 1);
  return text;
}

}  // namespace

std::string go_quoted(std::string_view text) {
  static const FixedPattern is_printable(R"([\pL\pM\pN\pP\pS ])");
  constexpr std::u32string_view special = U"\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view letters = "abfnrtv\\\"";
  std::string result = "\"";
  while (!text.empty()) {
    const std::string_view rest = text;
    const char32_t c = take_code_point(text);
    const std::string_view written = rest.substr(0, rest.size() - text.size());
    if (const std::size_t escape = special.find(c); escape != std::u32string_view::npos) {
      result.append("\\").push_back(letters[escape]);
    } else if (c < 0x80 ? c >= ' ' && c != 0x7F : is_printable(written)) {
      result += written;
    } else if (c < 0x10000) {
      result += fmt::format(fmt::runtime(c < 0x80 ? "\\x{:02x}" : "\\u{:04x}"), std::uint32_t{c});
    } else {
      result += fmt::format("\\U{:08x}", std::uint32_t{c});
    }
  }
  return result + '"';
}

std::string fixed_text(double number) {
  std::array<char, 400> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::fixed).ptr};
}

std::string go_real(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "+Inf" : "-Inf";
  if (number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e6)) return fixed_text(number);
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific).ptr};
}

std::string go_plain(const Value& value) {
  const auto parts = [&] { return joined_parts(value, " ", std::identity(), go_plain); };
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: return fmt::to_string(value.boolean());
    case Value::Kind::integer: return fmt::to_string(value.integer());
    case Value::Kind::real: return go_real(value.number());
    case Value::Kind::string: return std::string(value.text());
    case Value::Kind::array: return fmt::format("[{}]", parts());
    case Value::Kind::object: return fmt::format("map[{}]", parts());
  }
  return "<nil>";
}

std::string go_syntax(const Value& value) {
  if (value.is_null()) return "interface {}(nil)";
  if (value.is_string()) return go_quoted(value.text());
  if (!value.is_array() && !value.is_object()) return go_plain(value);
  return fmt::format("{}{{{}}}", go_type(value), joined_parts(value, ", ", go_quoted, go_syntax));
}

std::string_view go_type(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: return "bool";
    case Value::Kind::integer: return "int64";
    case Value::Kind::real: return "float64";
    case Value::Kind::string: return "string";
    case Value::Kind::array: return "[]interface {}";
    case Value::Kind::object: return "map[string]interface {}";
  }
  return "<nil>";
}

std::string go_json(const Value& value) {
  const auto parts = [&] { return joined_parts(value, ",", go_json_string, go_json); };
  if (value.is_array()) return fmt::format("[{}]", parts());
  if (value.is_object()) return fmt::format("{{{}}}", parts());
  if (value.is_string()) return go_json_string(value.text());
  return value.kind() == Value::Kind::real ? go_json_real(value.number()) : to_json(value);
}

}  // namespace crdgate
