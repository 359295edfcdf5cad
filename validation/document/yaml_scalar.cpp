#include "validation/document/yaml_scalar.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

namespace crdgate {
namespace {

using namespace std::string_view_literals;

constexpr std::array true_words{"true"sv, "True"sv, "TRUE"sv, "y"sv,  "Y"sv, "yes"sv,
                                "Yes"sv,  "YES"sv,  "on"sv,   "On"sv, "ON"sv};
constexpr std::array false_words{"false"sv, "False"sv, "FALSE"sv, "n"sv,   "N"sv,  "no"sv,
                                 "No"sv,    "NO"sv,    "off"sv,   "Off"sv, "OFF"sv};
constexpr std::array null_words{"~"sv, "null"sv, "Null"sv, "NULL"sv};
constexpr std::array infinity_words{".inf"sv, ".Inf"sv, ".INF"sv};
constexpr std::array nan_words{".nan"sv, ".NaN"sv, ".NAN"sv};

bool is_among(std::string_view text, std::span<const std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

std::string_view without_sign(std::string_view text) {
  return text.starts_with('-') || text.starts_with('+') ? text.substr(1) : text;
}

/// As Go reads an integer literal: `0x`, `0o`, `0b` and a bare `0` choose the base.
std::optional<Value> read_integer(std::string_view text) {
  std::string_view digits = without_sign(text);
  int base = 10;
  if (digits.size() > 1 && digits.front() == '0') {
    const int prefix = std::tolower(static_cast<unsigned char>(digits[1]));
    base = prefix == 'x' ? 16 : prefix == 'b' ? 2 : 8;
    if (base != 8 || prefix == 'o') digits.remove_prefix(2);
  }
  std::uint64_t size = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size, base);
  if (error != std::errc() || end != digits.data() + digits.size()) return std::nullopt;
  constexpr std::uint64_t first_too_large = std::uint64_t{1} << 63U;
  if (text.front() == '-') return size <= first_too_large ? std::optional<Value>(0 - size) : std::nullopt;
  return size < first_too_large ? Value(size) : Value(static_cast<double>(size));
}

std::optional<Value> read_real(const std::string& text) {
  if (text.empty() || text.find_first_not_of("0123456789+-.eE") != std::string::npos) return std::nullopt;
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return *end == '\0' && std::isfinite(number) ? std::optional<Value>(number) : std::nullopt;
}

std::optional<Value> read_number(std::string_view text) {
  if (is_among(text, nan_words)) return std::numeric_limits<double>::quiet_NaN();
  if (is_among(without_sign(text), infinity_words)) {
    return std::numeric_limits<double>::infinity() * (text.front() == '-' ? -1 : 1);
  }
  std::string digits(text);
  if (text.front() != '.') std::erase(digits, '_');
  auto integer = read_integer(digits);
  return integer ? integer : read_real(digits);
}

}  // namespace

Value resolve_plain_scalar(std::string_view text) {
  if (text.empty()) return {};
  const char first = text.front();
  if ((first >= '0' && first <= '9') || first == '-' || first == '+' || first == '.') {
    if (auto number = read_number(text)) return std::move(*number);
  } else if (text.size() <= "false"sv.size()) {
    if (is_among(text, true_words)) return true;
    if (is_among(text, false_words)) return false;
    if (is_among(text, null_words)) return {};
  }
  return text;
}

std::string key_from(const Value& scalar) {
  if (scalar.is_boolean()) return scalar.boolean() ? "true" : "false";
  if (scalar.is_integer()) return std::to_string(scalar.integer());
  if (std::isnan(scalar.number())) return ".nan";
  if (std::abs(scalar.number()) > std::numeric_limits<float>::max()) {
    return scalar.number() < 0 ? "-.inf" : ".inf";
  }
  // The fewest digits that tell 32-bit floats apart, with an exponent where %g has one.
  std::array<char, 32> digits{};
  const auto printed = std::to_chars(digits.data(), digits.data() + digits.size(),
                                     static_cast<float>(scalar.number()), std::chars_format::general);
  return {digits.data(), printed.ptr};
}

void make_integer_if_whole(Value& value) {
  if (value.kind() != Value::Kind::real) return;
  const double number = value.number();
  if (number != std::trunc(number) || std::abs(number) >= 0x1p63) return;
  const Position position = value.position;
  value = static_cast<std::int64_t>(number);
  value.position = position;
}

void make_whole_numbers_integers(Value& value) {
  make_integer_if_whole(value);
  for (Value& item : value.items()) make_whole_numbers_integers(item);
  value.for_each_member([](std::string_view, Value& member) { make_whole_numbers_integers(member); });
}

}  // namespace crdgate
