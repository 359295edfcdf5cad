#include "validation/cel/library/library.hpp"

namespace crdgate::cel {
namespace {

bool is_zero_value(const Value& value) {
  constexpr std::int64_t start_of_year_one = -62'135'596'800;
  switch (value.kind()) {
    case Kind::null: return true;
    case Kind::boolean:
    case Kind::integer:
    case Kind::unsigned_integer:
    case Kind::duration: return value.as_int() == 0;
    case Kind::real: return value.as_double() == 0;
    case Kind::string:
    case Kind::bytes: return value.text().empty();
    case Kind::timestamp:
      return value.as_timestamp().seconds == start_of_year_one && value.as_timestamp().nanos == 0;
    case Kind::list:
    case Kind::map: return !value.is_view() && value.count() == 0;
    default: return false;
  }
}

template <bool Last>
Value end_of_list(Call call) {
  const std::size_t count = call[0].count();
  return count == 0 ? Value::none()
                    : call.runtime.optional(item_at(call.runtime, call[0], Last ? count - 1 : 0));
}

Value unwrap_all(Call call) {
  std::vector<Value> contents;
  for (const Value& item : items_of(call.runtime, call[0])) {
    if (!item.is(Kind::optional)) return no_overload(item);
    if (item.content() != nullptr) contents.push_back(*item.content());
  }
  return call.runtime.list(contents);
}

}  // namespace

void add_optionals(FunctionTable& table) {
  const auto add = [&](const char* signature, Implementation run) {
    table.add(signature, {29}, unit_price, run);
  };
  add("optional.of(T) -> optional<T>", [](Call c) { return c.runtime.optional(c[0]); });
  add("optional.ofNonZeroValue(T) -> optional<T>",
      [](Call c) { return is_zero_value(c[0]) ? Value::none() : c.runtime.optional(c[0]); });
  add("optional.none() -> optional<T>", [](Call) { return Value::none(); });
  add("optional<T>.hasValue() -> bool", [](Call c) { return Value::boolean(c[0].content() != nullptr); });
  add("optional<T>.value() -> T", [](Call c) {
    return c[0].content() != nullptr
               ? *c[0].content()
               : Value::error("value() of an empty optional", "optional.none() dereference");
  });
  add("optional<T>.or(optional<T>) -> optional<T>", nullptr);
  add("optional<T>.orValue(T) -> T", nullptr);
  add("[](optional<list<T>>, int) -> optional<T>", nullptr);
  add("[](optional<map<K, T>>, K) -> optional<T>", nullptr);
  add("[?](list<T>, int) -> optional<T>", nullptr);
  add("[?](map<K, T>, K) -> optional<T>", nullptr);
  add("[?](optional<list<T>>, int) -> optional<T>", nullptr);
  add("[?](optional<map<K, T>>, K) -> optional<T>", nullptr);

  constexpr Since later{33, false};
  table.add("list<T>.first() -> optional<T>", later, unit_price, end_of_list<false>);
  table.add("list<T>.last() -> optional<T>", later, unit_price, end_of_list<true>);
  table.add("optional.unwrap(list<optional<T>>) -> list<T>", later, unit_price, unwrap_all);
  table.add("list<optional<T>>.unwrapOpt() -> list<T>", later, unit_price, unwrap_all);
}

}  // namespace crdgate::cel
