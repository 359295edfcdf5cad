#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include <boost/locale/utf.hpp>
#include <fmt/format.h>

#include "validation/cel/library/library.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/fixed_pattern.hpp"

namespace crdgate::cel {
namespace {

Value out_of_range(const char* server_words = "integer overflow") {
  return Value::error("the number is out of range", server_words);
}

bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (const char* next = text.begin(); next != text.end();) {
    const auto decoded = utf::utf_traits<char>::decode(next, text.end());
    if (decoded == utf::illegal || decoded == utf::incomplete) return false;
  }
  return true;
}

template <typename Integer>
std::optional<Integer> parse_integer(Runtime& runtime, std::string_view text) {
  runtime.spend_on(text);
  if (std::is_signed_v<Integer> && text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Integer number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

Value string_to_double(Call call) {
  static const FixedPattern shape(fmt::format(
      R"((?i)nan|[+-]?(?:inf|infinity|(?:{0}\.?|(?:{0})?\.{0})(?:e[+-]?{0})?|0x(?:_?{1}\.?|(?:_?{1})?\.{1})p[+-]?{0}))",
      R"(\d+(?:_\d+)*)", R"([\da-f]+(?:_[\da-f]+)*)"));
  std::string text(call[0].text());
  call.runtime.spend(text.size());
  if (!shape(text)) return inconvertible(call.runtime, text, "a double", Kind::real);
  std::erase(text, '_');
  const double number = std::strtod(text.c_str(), nullptr);
  return std::isinf(number) && text.find_first_of("iI") == std::string::npos
             ? out_of_range("type conversion error from 'string' to 'double'")
             : Value::real(number);
}

Value string_to_bool(Call call) {
  const std::string_view text = call[0].text();
  for (const std::string_view word : {"1", "t", "T", "true", "True", "TRUE"}) {
    if (text == word) return Value::boolean(true);
  }
  for (const std::string_view word : {"0", "f", "F", "false", "False", "FALSE"}) {
    if (text == word) return Value::boolean(false);
  }
  return inconvertible(call.runtime, text, "a bool", Kind::boolean);
}

void add_number_conversions(FunctionTable& table) {
  const auto add = [&](const char* signature, Implementation run) {
    table.add(signature, always, unit_price, run);
  };
  add("int(uint) -> int",
      [](Call c) { return c[0].as_int() < 0 ? out_of_range() : Value::integer(c[0].as_int()); });
  add("int(double) -> int", [](Call c) {
    const double number = c[0].as_double();
    return std::abs(number) < 0x1p63 ? Value::integer(static_cast<std::int64_t>(number)) : out_of_range();
  });
  add("int(string) -> int", [](Call c) {
    const auto number = parse_integer<std::int64_t>(c.runtime, c[0].text());
    return number ? Value::integer(*number) : inconvertible(c.runtime, c[0].text(), "an int", Kind::integer);
  });
  add("int(duration) -> int", [](Call c) { return Value::integer(c[0].as_int()); });
  add("int(timestamp) -> int", [](Call c) { return Value::integer(c[0].as_timestamp().seconds); });
  add("uint(int) -> uint", [](Call c) {
    return c[0].as_int() < 0 ? out_of_range("unsigned integer overflow")
                             : Value::unsigned_integer(c[0].as_uint());
  });
  add("uint(double) -> uint", [](Call c) {
    const double number = c[0].as_double();
    return number >= 0 && number < 0x1p64 ? Value::unsigned_integer(static_cast<std::uint64_t>(number))
                                          : out_of_range("unsigned integer overflow");
  });
  add("uint(string) -> uint", [](Call c) {
    const auto number = parse_integer<std::uint64_t>(c.runtime, c[0].text());
    return number ? Value::unsigned_integer(*number)
                  : inconvertible(c.runtime, c[0].text(), "a uint", Kind::unsigned_integer);
  });
  add("double(int) -> double", [](Call c) { return Value::real(static_cast<double>(c[0].as_int())); });
  add("double(uint) -> double", [](Call c) { return Value::real(static_cast<double>(c[0].as_uint())); });
  add("double(string) -> double", string_to_double);
  add("bool(string) -> bool", string_to_bool);
}

}  // namespace

Value malformed(Runtime& runtime, std::string_view text, std::string_view what,
                const std::string& server_words) {
  return runtime.error(fmt::format("{} is not {}", quote(text), what), server_words);
}

Value inconvertible(Runtime& runtime, std::string_view text, std::string_view what, Kind type) {
  return malformed(runtime, text, what,
                   fmt::format("type conversion error from 'string' to '{}'", runtime_type_name(type)));
}

Value convert_to_string(Runtime& runtime, const Value& value) {
  switch (value.kind()) {
    case Kind::boolean: return Value::string(value.as_bool() ? "true" : "false");
    case Kind::integer: return runtime.string(fmt::to_string(value.as_int()));
    case Kind::unsigned_integer: return runtime.string(fmt::to_string(value.as_uint()));
    case Kind::real: return runtime.string(go_real(value.as_double()));
    case Kind::string: return value;
    case Kind::bytes:
      runtime.spend_on(value.text());
      return is_utf8(value.text()) ? Value::string(value.text())
                                   : Value::error("the bytes are not UTF-8",
                                                  "invalid UTF-8 in bytes, cannot convert to string");
    case Kind::duration: return runtime.string(duration_text(value.as_int()));
    case Kind::timestamp: return runtime.string(timestamp_text(value.as_timestamp()));
    default: return no_overload(value);
  }
}

void add_conversions(FunctionTable& table) {
  const Implementation identity = [](Call c) { return c[0]; };
  const Implementation to_string = [](Call c) { return convert_to_string(c.runtime, c[0]); };
  constexpr Price decoding{[](const CallSite& site) {
                             return CallEstimate{traversal(site.max(0)),
                                                 site.known_since(28, {site.size(0).min / 4, site.max(0)})};
                           },
                           one_pass, true};
  // The product wraps, as it does in the server.
  constexpr Price encoding{[](const CallSite& site) {
                             return CallEstimate{traversal(site.max(0)),
                                                 site.known_since(28, {site.size(0).min, site.max(0) * 4})};
                           },
                           one_pass, true};
  for (const std::string_view type : ordered_types) {
    table.add(fmt::format("{0}({0}) -> {0}", type), always, unit_price, identity);
    if (type == "string") continue;
    table.add(fmt::format("string({}) -> string", type), always, type == "bytes" ? decoding : unit_price,
              to_string);
  }
  table.add("bytes(string) -> bytes", always, encoding, [](Call c) { return Value::bytes(c[0].text()); });
  table.add("dyn(T) -> dyn", always, unit_price, identity);
  table.add("type(T) -> type<T>", always, unit_price,
            [](Call c) { return Value::type(runtime_type_name(c[0].kind())); });
  add_number_conversions(table);
}

}  // namespace crdgate::cel
