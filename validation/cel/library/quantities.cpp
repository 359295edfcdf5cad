#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <boost/multiprecision/cpp_int.hpp>
#include <fmt/format.h>

#include "validation/cel/library/library.hpp"
#include "validation/formats/fixed_pattern.hpp"

namespace crdgate::cel {
namespace {

using BigInt =
    boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>, boost::multiprecision::et_off>;

constexpr std::int64_t most_quantity_digits = 1000;

void require_digits(std::int64_t count) {
  if (count > most_quantity_digits) throw LimitExceeded("a quantity has more than the limit of 1,000 digits");
}

BigInt power_of_ten(std::int64_t exponent) {
  require_digits(exponent);
  return boost::multiprecision::pow(BigInt(10), static_cast<unsigned>(exponent));
}

bool fits_int64(const BigInt& number) {
  return number >= INT64_MIN && number <= INT64_MAX;
}

/// `digits` × 10^`scale`.
struct Quantity final : Opaque {
  BigInt at_scale(std::int64_t smaller) const {
    return digits == 0 ? digits : digits * power_of_ten(scale - smaller);
  }

  int compare(const Quantity& other) const {
    if (digits.sign() != other.digits.sign()) return digits.sign() < other.digits.sign() ? -1 : 1;
    const std::int64_t common = std::min(scale, other.scale);
    return std::clamp(at_scale(common).compare(other.at_scale(common)), -1, 1);
  }

  Value equals(const Opaque& other) const override {
    const auto& right = static_cast<const Quantity&>(other);
    return right.is_sum ? no_overload() : Value::boolean(compare(right) == 0);
  }

  std::optional<std::int64_t> as_integer() const {
    if (!is_compact || scale < 0 || (digits != 0 && scale > 18) || !fits_int64(at_scale(0)))
      return std::nullopt;
    return at_scale(0).convert_to<std::int64_t>();
  }

  BigInt digits;
  std::int64_t scale = 0;
  /// The server holds it in an int64, which depends on its spelling. No other counts as an integer.
  bool is_compact = true;
  /// The server's `==` fails if the result of `add` or `sub` is on its right.
  bool is_sum = false;
};

/// What the server does with all that is not compact: it rounds up to nanos, and caps a binary quantity.
void round_quantity(Quantity& quantity, bool is_binary) {
  constexpr std::int64_t nano = -9;
  if (quantity.digits == 0) return;
  if (quantity.scale >= nano) {
    quantity.digits = quantity.at_scale(nano);
  } else {
    const BigInt divisor = power_of_ten(nano - quantity.scale);
    quantity.digits = (quantity.digits + divisor - 1) / divisor;
  }
  quantity.scale = nano;
  if (is_binary && quantity.digits > BigInt(INT64_MAX) * power_of_ten(-nano)) {
    quantity.digits = INT64_MAX;
    quantity.scale = 0;
  }
}

std::string server_words_for_quantity(std::string_view text) {
  static const FixedPattern shape(R"([+-]?\d*(?:\.\d*)?([eEinumkKMGTP]*[-+]?\d*))");
  static const FixedPattern known_suffix(R"([numkMGTPE]?|[KMGTPE]i|[eE][+-]?\d{1,18})");
  std::string suffix;
  if (text.empty() || !shape(text, &suffix))
    return "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
  return known_suffix(suffix) ? "unable to parse numeric part of quantity"
                              : "unable to parse quantity's suffix";
}

std::optional<Quantity> parse_quantity(std::string_view text) {
  static const FixedPattern shape(R"([+-]?(0*)(\d*)(?:\.(\d*))?([numkMGTPE]?|[KMGTPE]i|[eE][+-]?\d{1,18}))");
  std::string zeros;
  std::string whole;
  std::string fraction;
  std::string suffix;
  if (text.empty() || !shape(text, &zeros, &whole, &fraction, &suffix)) return std::nullopt;
  const auto whole_digits = std::max<std::int64_t>(std::ssize(whole), 1);
  require_digits(whole_digits + std::ssize(fraction));
  Quantity quantity;
  for (const char digit : whole + fraction) quantity.digits = (quantity.digits * 10) + (digit - '0');
  quantity.scale = -std::ssize(fraction);
  const bool is_binary = suffix.ends_with('i');
  if (is_binary) {
    const auto power = static_cast<std::int64_t>(std::string_view("KMGTPE").find(suffix[0])) + 1;
    quantity.digits <<= 10 * power;
    quantity.is_compact = fraction.empty() && whole_digits + (3 * power) <= 14;
  } else {
    if (suffix.size() > 1) quantity.scale += static_cast<std::int32_t>(std::strtoll(&suffix[1], nullptr, 10));
    if (suffix.size() == 1)
      quantity.scale += 3 * (static_cast<std::int64_t>(std::string_view("num kMGTPE").find(suffix[0])) - 3);
    quantity.is_compact = whole_digits + std::ssize(fraction) <= 18 && quantity.scale >= -9;
  }
  if (!quantity.is_compact) {
    if (zeros.empty() && whole.empty() && fraction.empty()) return std::nullopt;
    round_quantity(quantity, is_binary);
  }
  if (text.starts_with('-')) quantity.digits = -quantity.digits;
  return quantity;
}

const Quantity& quantity_of(const Value& value) {
  return opaque_cast<Quantity>(value);
}

Value keep_quantity(Runtime& runtime, Quantity quantity) {
  runtime.spend(20);
  const std::size_t bytes = quantity.digits.backend().size() * sizeof(boost::multiprecision::limb_type);
  return make_opaque(runtime, Kind::quantity, std::move(quantity), bytes);
}

template <int Sign>
Value add_quantity(Call call) {
  const Quantity& a = quantity_of(call[0]);
  Quantity b;
  if (call[1].is(Kind::quantity)) {
    b = quantity_of(call[1]);
  } else {
    b.digits = call[1].as_int();
  }
  b.digits *= Sign;
  Quantity sum = a;
  if (a.is_compact && b.is_compact && (a.digits == 0 || b.digits == 0)) {
    if (b.digits != 0) sum = b;
  } else {
    sum.scale = std::min(a.scale, b.scale);
    const BigInt left = a.at_scale(sum.scale);
    const BigInt right = b.at_scale(sum.scale);
    sum.digits = left + right;
    sum.is_compact =
        a.is_compact && b.is_compact && fits_int64(left) && fits_int64(right) && fits_int64(sum.digits);
  }
  sum.is_sum = true;
  return keep_quantity(call.runtime, std::move(sum));
}

Value approximate(Call call) {
  const Quantity& quantity = quantity_of(call[0]);
  // Go's math.Pow10, which divides for a negative exponent.
  const double power = std::pow(10.0, static_cast<double>(std::abs(quantity.scale)));
  return Value::real(std::strtod(quantity.digits.str().c_str(), nullptr) *
                     (quantity.scale < 0 ? 1 / power : power));
}

int compare_quantities(Call call) {
  call.runtime.spend(20);
  return quantity_of(call[0]).compare(quantity_of(call[1]));
}

}  // namespace

void add_quantities(FunctionTable& table) {
  constexpr Since since{29};
  constexpr Price parsing{
      [](const CallSite& site) { return CallEstimate{site.since(30) ? traversal(site.max(0)) : 1}; },
      [](Call c) { return c.runtime.release() >= Release{30} ? one_pass(c) : 1; }};
  table.add("isQuantity(string) -> bool", since, parsing, [](Call c) {
    c.runtime.spend(20 + c[0].text().size());
    return Value::boolean(parse_quantity(c[0].text()).has_value());
  });
  table.add("quantity(string) -> Quantity", since, parsing, [](Call c) {
    c.runtime.spend(c[0].text().size());
    auto quantity = parse_quantity(c[0].text());
    return quantity ? keep_quantity(c.runtime, std::move(*quantity))
                    : malformed(c.runtime, c[0].text(), "a quantity", server_words_for_quantity(c[0].text()));
  });
  const auto add = [&](std::string signature, Implementation run) {
    table.add(std::move(signature), since, unit_price, run);
  };
  add("sign(Quantity) -> int", [](Call c) { return Value::integer(quantity_of(c[0]).digits.sign()); });
  add("Quantity.isInteger() -> bool",
      [](Call c) { return Value::boolean(quantity_of(c[0]).as_integer().has_value()); });
  add("Quantity.asInteger() -> int", [](Call c) {
    const auto number = quantity_of(c[0]).as_integer();
    return number ? Value::integer(*number)
                  : Value::error("the quantity is not an integer", "cannot convert value to integer");
  });
  add("Quantity.asApproximateFloat() -> double", approximate);
  add("Quantity.compareTo(Quantity) -> int", [](Call c) { return Value::integer(compare_quantities(c)); });
  add("Quantity.isLessThan(Quantity) -> bool",
      [](Call c) { return Value::boolean(compare_quantities(c) < 0); });
  add("Quantity.isGreaterThan(Quantity) -> bool",
      [](Call c) { return Value::boolean(compare_quantities(c) > 0); });
  for (const std::string_view other : {"Quantity", "int"}) {
    add(fmt::format("Quantity.add({}) -> Quantity", other), add_quantity<1>);
    add(fmt::format("Quantity.sub({}) -> Quantity", other), add_quantity<-1>);
  }
}

}  // namespace crdgate::cel
