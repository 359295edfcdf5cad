#include <cmath>
#include <functional>

#include <fmt/format.h>

#include "validation/cel/library/library.hpp"

namespace crdgate::cel {
namespace {

Value overflow(const char* server_words = nullptr) {
  return Value::error("integer overflow", server_words);
}

/// `checked` stores its result, and returns whether that overflowed.
template <typename Checked, typename Real>
Value arithmetic(const Value& a, const Value& b, Checked checked, Real real) {
  if (a.is(Kind::real)) return Value::real(real(a.as_double(), b.as_double()));
  if (a.is(Kind::unsigned_integer)) {
    std::uint64_t result = 0;
    return checked(a.as_uint(), b.as_uint(), &result) ? overflow("unsigned integer overflow")
                                                      : Value::unsigned_integer(result);
  }
  std::int64_t result = 0;
  if (checked(a.as_int(), b.as_int(), &result)) return overflow();
  return a.is(Kind::duration) ? Value::duration(result) : Value::integer(result);
}

Value subtract(Call call) {
  return arithmetic(
      call[0], call[1], [](auto a, auto b, auto* c) { return __builtin_sub_overflow(a, b, c); },
      std::minus());
}

Value multiply(Call call) {
  return arithmetic(
      call[0], call[1], [](auto a, auto b, auto* c) { return __builtin_mul_overflow(a, b, c); },
      std::multiplies());
}

template <typename Operation>
Value divide_integers(Call call) {
  if (call[1].as_int() == 0)
    return Value::error("division by zero",
                        std::is_same_v<Operation, std::modulus<>> ? "modulus by zero" : nullptr);
  if (call[0].is(Kind::unsigned_integer)) {
    return Value::unsigned_integer(Operation()(call[0].as_uint(), call[1].as_uint()));
  }
  if (call[0].as_int() == INT64_MIN && call[1].as_int() == -1) return overflow();
  return Value::integer(Operation()(call[0].as_int(), call[1].as_int()));
}

Value join_texts(Call call) {
  const auto joined = call.runtime.arena().array<char>(call[0].text().size() + call[1].text().size());
  std::ranges::copy(call[1].text(), std::ranges::copy(call[0].text(), joined.begin()).out);
  const std::string_view text(joined.data(), joined.size());
  call.runtime.spend_on(text);
  return call[0].is(Kind::string) ? Value::string(text) : Value::bytes(text);
}

template <typename Test>
Value order(Call call) {
  if (is_text(call[0].kind())) call.runtime.spend_on(call[0].text().substr(0, call[1].text().size()));
  const std::partial_ordering ordering = compare(call[0], call[1]);
  if (ordering == std::partial_ordering::unordered) return Value::error("NaN values cannot be ordered");
  return Value::boolean(Test()((std::is_gt(ordering) ? 1 : 0) - (std::is_lt(ordering) ? 1 : 0), 0));
}

CallEstimate estimate_comparison(const CallSite& site) {
  return {traversal(std::min(site.max(0), site.max(1)))};
}

CallEstimate estimate_equality(const CallSite& site) {
  const Kind kind = site.type(0).kind;
  if (!site.since(32) || !is_library_kind(kind) || kind != site.type(1).kind)
    return estimate_comparison(site);
  if (kind == Kind::url) return {traversal(site.sizes[1].value_or(Size::exactly(1)).max)};
  return {kind == Kind::format ? 7U : 1U};
}

std::uint64_t comparison_cost(Call call) {
  if (call[0].is(Kind::string) && call[1].is(Kind::string)) {
    // Spares counting the code points of a long string that is compared with a short one.
    const std::size_t fewer_bytes = std::min(call[0].text().size(), call[1].text().size());
    if (fewer_bytes <= 10) return fewer_bytes > 0 ? 1 : 0;
  }
  return traversal(std::min(size_of(call.runtime, call[0]), size_of(call.runtime, call[1])));
}

void add_arithmetic(FunctionTable& table) {
  const auto add_for = [&](std::string_view sign, std::initializer_list<std::string_view> types, Price price,
                           Implementation run) {
    for (const auto type : types)
      table.add(fmt::format("{0}({1}, {1}) -> {1}", sign, type), always, price, run);
  };
  constexpr Price text_sum{
      [](const CallSite& site) {
        const Size size = site.size(0) + site.size(1);
        return CallEstimate{traversal(size.max), size};
      },
      [](Call c) { return traversal(size_of(c.runtime, c[0]) + size_of(c.runtime, c[1])); }, true};
  constexpr Price list_sum{[](const CallSite& site) { return CallEstimate{1, site.size(0) + site.size(1)}; }};
  add_for("+", {"int", "uint", "double", "duration"}, unit_price,
          [](Call c) { return add_numbers(c[0], c[1]); });
  add_for("+", {"string", "bytes"}, text_sum, join_texts);
  add_for("+", {"list<T>"}, list_sum, [](Call c) { return concatenate(c.runtime, c[0], c[1]); });
  add_for("-", {"int", "uint", "double", "duration"}, unit_price, subtract);
  add_for("*", {"int", "uint", "double"}, unit_price, multiply);
  add_for("/", {"int", "uint"}, unit_price, divide_integers<std::divides<>>);
  add_for("/", {"double"}, unit_price,
          [](Call c) { return Value::real(c[0].as_double() / c[1].as_double()); });
  add_for("%", {"int", "uint"}, unit_price, divide_integers<std::modulus<>>);
  table.add("-(int) -> int", always, unit_price,
            [](Call c) { return c[0].as_int() == INT64_MIN ? overflow() : Value::integer(-c[0].as_int()); });
  table.add("-(double) -> double", always, unit_price, [](Call c) { return Value::real(-c[0].as_double()); });
}

void add_ordering(FunctionTable& table, std::string_view sign, Implementation run) {
  constexpr Price of_text{estimate_comparison, comparison_cost, true};
  for (const std::string_view type : ordered_types) {
    table.add(fmt::format("{0}({1}, {1}) -> bool", sign, type), always,
              type == "string" || type == "bytes" ? of_text : unit_price, run);
  }
  for (const std::string_view left : {"int", "uint", "double"}) {
    for (const std::string_view right : {"int", "uint", "double"}) {
      if (left != right)
        table.add(fmt::format("{}({}, {}) -> bool", sign, left, right), {29}, unit_price, run);
    }
  }
}

}  // namespace

Value add_numbers(const Value& a, const Value& b) {
  return arithmetic(
      a, b, [](auto x, auto y, auto* sum) { return __builtin_add_overflow(x, y, sum); }, std::plus());
}

void add_operators(FunctionTable& table) {
  add_arithmetic(table);
  add_ordering(table, "<", order<std::less<>>);
  add_ordering(table, "<=", order<std::less_equal<>>);
  add_ordering(table, ">", order<std::greater<>>);
  add_ordering(table, ">=", order<std::greater_equal<>>);
  table.add("!(bool) -> bool", always, unit_price, [](Call c) { return Value::boolean(!c[0].as_bool()); });
  table.add("==(T, T) -> bool", always, {estimate_equality, comparison_cost},
            [](Call c) { return equal(c.runtime, c[0], c[1]); });
  table.add("!=(T, T) -> bool", always, {estimate_comparison, comparison_cost},
            [](Call c) { return Value::boolean(!equal(c.runtime, c[0], c[1]).is_true()); });

  constexpr Price each_item{[](const CallSite& site) { return CallEstimate{site.max(1)}; },
                            [](Call c) -> std::uint64_t { return c[1].count(); }, true};
  table.add("in(T, list<T>) -> bool", always, each_item,
            [](Call c) { return contains(c.runtime, c[1], c[0]); });
  table.add("in(K, map<K, T>) -> bool", always, unit_price, [](Call c) {
    const auto found = find(c.runtime, c[1], c[0]);
    return found && found->is_error() ? *found : Value::boolean(found.has_value());
  });
  table.add("[](list<T>, int) -> T", always, unit_price, nullptr);
  table.add("[](map<K, T>, K) -> T", always, unit_price, nullptr);

  const Implementation size = [](Call c) {
    return Value::integer(static_cast<std::int64_t>(size_of(c.runtime, c[0])));
  };
  for (const std::string_view type : {"string", "bytes", "list<T>", "map<K, T>"}) {
    table.add(fmt::format("size({}) -> int", type), always, unit_price, size);
    table.add(fmt::format("{}.size() -> int", type), always, unit_price, size);
  }
}

}  // namespace crdgate::cel
