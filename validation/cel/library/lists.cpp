#include <algorithm>

#include <fmt/format.h>

#include "validation/cel/library/library.hpp"

namespace crdgate::cel {
namespace {

constexpr Since set_functions{30};
constexpr Since list_extensions{35};
constexpr Since includes_function{38};

Value is_sorted_list(Call call) {
  const std::vector<Value> items = items_of(call.runtime, call[0]);
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (!is_ordered(items[i].kind())) return no_overload(items[i]);
    if (i > 0 && std::is_gt(compare(items[i - 1], items[i]))) return Value::boolean(false);
  }
  return Value::boolean(true);
}

template <bool Greatest>
Value extreme(Call call) {
  std::optional<Value> best;
  for (const Value& item : items_of(call.runtime, call[0])) {
    if (!is_ordered(item.kind())) return no_overload(item);
    if (!best || (Greatest ? std::is_lt(compare(*best, item)) : std::is_gt(compare(*best, item))))
      best = item;
  }
  return best.value_or(Value::error(Greatest ? "max called on empty list" : "min called on empty list"));
}

Value sum_from(Value total, Call call) {
  for (const Value& item : items_of(call.runtime, call[0])) {
    if (item.kind() != total.kind()) return no_overload(total.is_error() ? total : item);
    if (!item.is_error()) total = add_numbers(total, item);
  }
  return total;
}

template <bool Last>
Value index_in_list(Call call) {
  const std::size_t count = call[0].count();
  for (std::size_t turn = 0; turn < count; ++turn) {
    const std::size_t i = Last ? count - 1 - turn : turn;
    if (equal(call.runtime, item_at(call.runtime, call[0], i), call[1]).is_true()) {
      return Value::integer(static_cast<std::int64_t>(i));
    }
  }
  return Value::integer(-1);
}

/// A receiver that is no list counts as its only item.
Value includes_item(Call call) {
  return Value::boolean(call[0].is(Kind::list) ? index_in_list<false>(call).as_int() >= 0
                                               : equal(call.runtime, call[0], call[1]).is_true());
}

CallEstimate estimate_includes(const CallSite& site) {
  return site.type(0).element != nullptr ? search_price.estimate(site) : CallEstimate{site.max(0)};
}

Value contains_all(Runtime& runtime, const Value& list, const Value& items) {
  for (const Value& item : items_of(runtime, items)) {
    const Value found = item.is_error() ? item : contains(runtime, list, item);
    if (!found.is_true()) return found;
  }
  return Value::boolean(true);
}

void add_sets(FunctionTable& table) {
  const auto price = []<std::uint64_t Passes>() {
    return Price{[](const CallSite& site) {
                   return CallEstimate{plus(1, scaled(times(site.max(0), site.max(1)), Passes))};
                 },
                 [](Call c) -> std::uint64_t { return 1 + (Passes * c[0].count() * c[1].count()); }};
  };
  table.add("sets.contains(list<T>, list<T>) -> bool", set_functions, price.operator()<1>(),
            [](Call c) { return contains_all(c.runtime, c[0], c[1]); });
  table.add("sets.equivalent(list<T>, list<T>) -> bool", set_functions, price.operator()<2>(), [](Call c) {
    const Value one_way = contains_all(c.runtime, c[0], c[1]);
    return one_way.is_true() ? contains_all(c.runtime, c[1], c[0]) : one_way;
  });
  table.add("sets.intersects(list<T>, list<T>) -> bool", set_functions, price.operator()<1>(), [](Call c) {
    return Value::boolean(std::ranges::any_of(items_of(c.runtime, c[0]), [&](const Value& item) {
      return contains(c.runtime, c[1], item).is_true();
    }));
  });
}

std::uint64_t new_list_cost(std::uint64_t work) {
  return plus(list_creation_cost + 1, work);
}

CallEstimate new_list_of(Size size, double passes = 1) {
  return {new_list_cost(scaled(size.max, passes)), size};
}

std::uint64_t literal_or(const CallSite& site, std::size_t operand, std::uint64_t otherwise) {
  const auto literal = site.int_literal(operand);
  return literal ? static_cast<std::uint64_t>(std::max<std::int64_t>(*literal, 0)) : otherwise;
}

Value slice(Call call) {
  const std::int64_t start = call[1].as_int();
  const std::int64_t end = call[2].as_int();
  if (start < 0 || start > end || call[2].as_uint() > call[0].count()) {
    const std::string message = fmt::format("cannot slice({}, {})", start, end);
    return call.runtime.error(
        message, message + (start < 0 || end < 0 ? ", negative indexes not supported"
                            : start > end        ? ", start index must be less than or equal to end index"
                                                 : fmt::format(", list is length {}", call[0].count())));
  }
  call.runtime.charge(new_list_cost(end - start));
  const std::vector<Value> items = items_of(call.runtime, call[0]);
  return call.runtime.list({items.begin() + start, items.begin() + end});
}

void flatten_into(std::vector<Value>& flat, Runtime& runtime, const Value& list, std::int64_t depth) {
  const Runtime::Nesting nesting(runtime);
  for (const Value& item : items_of(runtime, list)) {
    if (item.is(Kind::list) && depth > 0) {
      flatten_into(flat, runtime, item, depth - 1);
    } else {
      runtime.arena().require(flat.size(), sizeof(Value));
      flat.push_back(item);
    }
  }
}

Value flatten(Call call) {
  const std::int64_t depth = call.size() > 1 ? call[1].as_int() : 1;
  if (depth < 0) return Value::error("flatten() needs a depth of 0 or more", "level must be non-negative");
  call.runtime.charge(new_list_cost(times(depth, call[0].count())));
  std::vector<Value> flat;
  flatten_into(flat, call.runtime, call[0], depth);
  return call.runtime.list(flat);
}

Value distinct(Call call) {
  const std::vector<Value> items = items_of(call.runtime, call[0]);
  call.runtime.charge(sorting_cost(items.size(), !items.empty() && is_text(items.front().kind())));
  std::vector<Value> kept;
  for (const Value& item : items) {
    const auto is_same = [&](const Value& other) { return equal(call.runtime, item, other).is_true(); };
    if (std::ranges::none_of(kept, is_same)) kept.push_back(item);
  }
  return call.runtime.list(kept);
}

Value sort_list(Call call) {
  std::vector<Entry> entries;
  for (const Value& item : items_of(call.runtime, call[0])) entries.push_back({item, item});
  return sort_keys_by_values(call.runtime, std::move(entries));
}

Value range_list(Call call) {
  const auto count = static_cast<std::uint64_t>(std::max<std::int64_t>(call[0].as_int(), 0));
  call.runtime.charge(new_list_cost(count));
  const auto items = call.runtime.arena().array<Value>(count);
  for (std::size_t i = 0; i < count; ++i) items[i] = Value::integer(static_cast<std::int64_t>(i));
  return Value::list(items);
}

template <bool OfText>
CallEstimate estimate_sort(const CallSite& site) {
  return {sorting_cost(site.max(0), OfText), site.size(0) * site.size(0)};
}

void add_list_extensions(FunctionTable& table) {
  const auto add = [&](std::string signature, CallEstimate (*estimate)(const CallSite&), Implementation run) {
    table.add(std::move(signature), list_extensions, {estimate, charged_by_result}, run);
  };
  // The difference wraps, as it does in the server.
  add(
      "list<T>.slice(int, int) -> list<T>",
      [](const CallSite& site) {
        return new_list_of(Size::exactly(literal_or(site, 2, site.max(0)) - literal_or(site, 1, 0)));
      },
      slice);
  add(
      "list<list<T>>.flatten() -> list<T>", [](const CallSite& site) { return new_list_of(site.size(0)); },
      flatten);
  add(
      "list<dyn>.flatten(int) -> list<dyn>",
      [](const CallSite& site) {
        return new_list_of(site.size(0), static_cast<double>(literal_or(site, 1, unbounded)));
      },
      flatten);
  add(
      "list<T>.reverse() -> list<T>", [](const CallSite& site) { return new_list_of(site.size(0)); },
      [](Call c) {
        c.runtime.charge(new_list_cost(c[0].count()));
        const std::vector<Value> items = items_of(c.runtime, c[0]);
        return c.runtime.list({items.rbegin(), items.rend()});
      });
  add("list<T>.distinct() -> list<T>", estimate_sort<false>, distinct);
  add(
      "lists.range(int) -> list<int>",
      [](const CallSite& site) { return new_list_of(Size::exactly(literal_or(site, 0, unbounded))); },
      range_list);
  for (const std::string_view type : ordered_types) {
    add(fmt::format("list<{0}>.sort() -> list<{0}>", type),
        type == "string" || type == "bytes" ? estimate_sort<true> : estimate_sort<false>, sort_list);
  }
}

}  // namespace

Value sort_keys_by_values(Runtime& runtime, std::vector<Entry> entries) {
  runtime.charge(sorting_cost(entries.size(), !entries.empty() && is_text(entries.front().value.kind())));
  std::vector<Value> keys;
  for (const Entry& entry : entries) {
    if (entry.value.kind() != entries.front().value.kind() ||
        !std::is_eq(compare(entry.value, entry.value))) {
      return entry.value.is_error() ? entry.value
                                    : Value::error("only ordered values of one type can be sorted");
    }
  }
  std::ranges::stable_sort(
      entries, [](const Value& a, const Value& b) { return std::is_lt(compare(a, b)); }, &Entry::value);
  std::ranges::transform(entries, std::back_inserter(keys), &Entry::key);
  return runtime.list(keys);
}

void add_lists(FunctionTable& table) {
  const auto add = [&](std::string signature, Implementation run) {
    table.add(std::move(signature), always, search_price, run);
  };
  for (const std::string_view type : ordered_types) {
    add(fmt::format("list<{}>.isSorted() -> bool", type), is_sorted_list);
    add(fmt::format("list<{0}>.min() -> {0}", type), extreme<false>);
    add(fmt::format("list<{0}>.max() -> {0}", type), extreme<true>);
  }
  add("list<int>.sum() -> int", [](Call c) { return sum_from(Value::integer(0), c); });
  add("list<uint>.sum() -> uint", [](Call c) { return sum_from(Value::unsigned_integer(0), c); });
  add("list<double>.sum() -> double", [](Call c) { return sum_from(Value::real(0), c); });
  add("list<duration>.sum() -> duration", [](Call c) { return sum_from(Value::duration(0), c); });
  add("list<T>.indexOf(T) -> int", index_in_list<false>);
  add("list<T>.lastIndexOf(T) -> int", index_in_list<true>);
  table.add("dyn.includes(dyn) -> bool", includes_function, {estimate_includes, search_price.actual},
            includes_item);
  add_sets(table);
  add_list_extensions(table);
}

}  // namespace crdgate::cel
