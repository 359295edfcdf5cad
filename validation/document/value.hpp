#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace crdgate {

/// A position in a text, counted from 1. Line 0 means that there is none.
struct Position {
  std::uint32_t line = 0;
  std::uint32_t column = 0;

  auto operator<=>(const Position&) const = default;
};

struct Member;

/// A JSON value as Kubernetes sees it: integers are distinct from reals, and an object's keys are unique and
/// sorted.
///
/// Reading never throws. A missing key gives null, and a value of another kind gives "", 0, false or nothing
/// to iterate, so `review["request"]["uid"].text()` is safe on any input.
class Value {
 public:
  enum class Kind { null, boolean, integer, real, string, array, object };

  // Out of line: they need Member to be complete, and inlined they would be compiled again in every file.
  Value();
  Value(bool flag);
  Value(std::int64_t number);
  Value(double number);
  Value(std::string text);
  Value(std::string_view text);
  Value(const char* text);
  template <std::integral Integer>
  Value(Integer number) : Value(static_cast<std::int64_t>(number)) {}
  /// Any other pointer would convert to a boolean.
  Value(const void*) = delete;
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  static Value array(std::vector<Value> items = {});
  /// If a key is repeated, the last member wins.
  static Value object(std::vector<Member> members);
  static Value object(std::initializer_list<Member> members = {});
  /// The same, moving the members out of a list that the caller keeps.
  static Value object_from(std::span<Member> members);

  Kind kind() const { return static_cast<Kind>(data_.index()); }
  bool is_null() const { return kind() == Kind::null; }
  bool is_boolean() const { return kind() == Kind::boolean; }
  bool is_integer() const { return kind() == Kind::integer; }
  bool is_number() const { return is_integer() || kind() == Kind::real; }
  bool is_string() const { return kind() == Kind::string; }
  bool is_array() const { return kind() == Kind::array; }
  bool is_object() const { return kind() == Kind::object; }

  bool boolean() const;
  std::int64_t integer() const;
  /// An integer or a real.
  double number() const;
  std::string_view text() const;
  std::span<const Value> items() const;
  std::span<Value> items();
  std::span<const Member> members() const;

  const Value* find(std::string_view key) const;
  Value* find(std::string_view key);
  const Value& operator[](std::string_view key) const;

  /// Adds or replaces a member. Anything but an object becomes an empty one first.
  Value& set(std::string_view key, Value value);
  /// Adds an item. Anything but an array becomes an empty one first.
  Value& push(Value item);
  void erase(std::string_view key);
  /// Calls `visit(key, value)` for each member in order. It may change the value.
  template <typename Visit>
  void for_each_member(Visit visit);
  /// Calls `keep(key, value)` for each member in order. It may change the value; if it returns false, the
  /// member is removed.
  template <typename Keep>
  void filter_members(Keep keep);

  /// Positions are ignored, and 2 differs from 2.0.
  bool operator==(const Value& other) const;

  /// Where the value was read. For a member, this is the position of its key.
  Position position;

 private:
  using Array = std::vector<Value>;
  using Object = std::vector<Member>;

  std::variant<std::monostate, bool, std::int64_t, double, std::string, Array, Object> data_;
};

struct Member {
  std::string key;
  Value value;

  bool operator==(const Member&) const = default;
};

inline std::string_view Value::text() const {
  const auto* text = std::get_if<std::string>(&data_);
  return text != nullptr ? *text : std::string_view();
}

inline std::span<const Value> Value::items() const {
  const auto* array = std::get_if<Array>(&data_);
  return array != nullptr ? *array : std::span<const Value>();
}

inline std::span<const Member> Value::members() const {
  const auto* object = std::get_if<Object>(&data_);
  return object != nullptr ? *object : std::span<const Member>();
}

template <typename Visit>
void Value::for_each_member(Visit visit) {
  auto* object = std::get_if<Object>(&data_);
  if (object == nullptr) return;
  for (Member& member : *object) visit(std::string_view(member.key), member.value);
}

template <typename Keep>
void Value::filter_members(Keep keep) {
  auto* object = std::get_if<Object>(&data_);
  if (object == nullptr) return;
  auto kept = object->begin();
  for (auto& member : *object) {
    if (!keep(std::string_view(member.key), member.value)) continue;
    if (&*kept != &member) *kept = std::move(member);
    ++kept;
  }
  object->erase(kept, object->end());
}

/// Whether the keys are sorted, with no repeats.
bool is_in_order(std::span<const Member> members);

/// "a string", "a list", "null" and so on, for messages.
std::string_view describe(Value::Kind kind);

}  // namespace crdgate
