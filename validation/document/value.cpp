#include "validation/document/value.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <boost/container/small_vector.hpp>

namespace crdgate {
namespace {

/// Like `a.compare(b)`. Most keys differ in their first byte, which takes no call to tell.
int compare_keys(std::string_view a, std::string_view b) {
  if (a.empty() || b.empty() || a.front() == b.front()) return a.compare(b);
  return static_cast<unsigned char>(a.front()) - static_cast<unsigned char>(b.front());
}

auto lower_bound_of(auto& members, std::string_view key) {
  return std::ranges::partition_point(members,
                                      [key](const Member& m) { return compare_keys(m.key, key) < 0; });
}

template <typename View, typename Held>
View held_or_empty(Held* held) {
  return held != nullptr ? View(*held) : View();
}

}  // namespace

Value::Value() = default;
Value::Value(bool flag) : data_(flag) {}
Value::Value(std::int64_t number) : data_(number) {}
Value::Value(double number) : data_(number) {}
Value::Value(std::string text) : data_(std::move(text)) {}
Value::Value(std::string_view text) : data_(std::in_place_type<std::string>, text) {}
Value::Value(const char* text) : data_(std::in_place_type<std::string>, text) {}
Value::Value(const Value& other) = default;
Value& Value::operator=(const Value& other) = default;
// Parsing is mostly moves, and GCC would leave std::variant's dispatch as calls of its own.
[[gnu::flatten]] Value::Value(Value&& other) noexcept = default;
[[gnu::flatten]] Value& Value::operator=(Value&& other) noexcept = default;
[[gnu::flatten]] Value::~Value() = default;

Value Value::array(std::vector<Value> items) {
  Value result;
  result.data_ = std::move(items);
  return result;
}

Value Value::object(std::vector<Member> members) {
  return object_from(members);
}

Value Value::object_from(std::span<Member> members) {
  // Members are costly to move, so pointers are sorted, and each member moves once.
  boost::container::small_vector<Member*, 16> order;
  for (Member& member : members) order.push_back(&member);
  if (!is_in_order(members)) {
    std::ranges::sort(order, [](const Member* a, const Member* b) {
      const int sign = compare_keys(a->key, b->key);
      return sign != 0 ? sign < 0 : a > b;
    });
    order.erase(std::ranges::unique(order, {}, &Member::key).begin(), order.end());
  }
  Value result;
  Object& sorted = result.data_.emplace<Object>();
  sorted.reserve(order.size());
  for (Member* member : order) sorted.push_back(std::move(*member));
  return result;
}

Value Value::object(std::initializer_list<Member> members) {
  return object(std::vector<Member>(members));
}

bool Value::boolean() const {
  return held_or_empty<bool>(std::get_if<bool>(&data_));
}

std::int64_t Value::integer() const {
  return held_or_empty<std::int64_t>(std::get_if<std::int64_t>(&data_));
}

double Value::number() const {
  return is_integer() ? static_cast<double>(integer()) : held_or_empty<double>(std::get_if<double>(&data_));
}

std::span<Value> Value::items() {
  return held_or_empty<std::span<Value>>(std::get_if<Array>(&data_));
}

const Value* Value::find(std::string_view key) const {
  const auto all = members();
  const auto found = lower_bound_of(all, key);
  return found != all.end() && found->key == key ? &found->value : nullptr;
}

Value* Value::find(std::string_view key) {
  return const_cast<Value*>(std::as_const(*this).find(key));
}

const Value& Value::operator[](std::string_view key) const {
  static const Value null;
  const Value* found = find(key);
  return found != nullptr ? *found : null;
}

Value& Value::set(std::string_view key, Value value) {
  auto& all = is_object() ? std::get<Object>(data_) : data_.emplace<Object>();
  auto slot = lower_bound_of(all, key);
  if (slot == all.end() || slot->key != key) slot = all.insert(slot, {std::string(key), {}});
  return slot->value = std::move(value);
}

Value& Value::push(Value item) {
  auto& all = is_array() ? std::get<Array>(data_) : data_.emplace<Array>();
  return all.emplace_back(std::move(item));
}

void Value::erase(std::string_view key) {
  if (auto* all = std::get_if<Object>(&data_)) {
    const auto slot = lower_bound_of(*all, key);
    if (slot != all->end() && slot->key == key) all->erase(slot);
  }
}

bool Value::operator==(const Value& other) const {
  return data_ == other.data_;
}

bool is_in_order(std::span<const Member> members) {
  const auto is_out_of_order = [](const Member& a, const Member& b) {
    return compare_keys(a.key, b.key) >= 0;
  };
  return std::ranges::adjacent_find(members, is_out_of_order) == members.end();
}

std::string_view describe(Value::Kind kind) {
  static constexpr std::array names{"null",     "a boolean", "an integer", "a number",
                                    "a string", "a list",    "an object"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace crdgate
