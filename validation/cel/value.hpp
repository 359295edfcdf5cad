#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "validation/cel/type.hpp"
#include "validation/document/value.hpp"
#include "validation/formats/time_formats.hpp"

namespace crdgate::cel {

using Json = crdgate::Value;

struct Entry;

/// A value at run time. It owns nothing: it points into the object, the program or an Arena.
/// An accessor may be used only for its own kind.
class Value {
 public:
  /// Where a list or a map has its content.
  enum class Storage : std::uint8_t {
    /// In values, which a rule has built.
    values,
    /// In the object's JSON, which is converted by `schema_type` as it is read.
    json,
    /// The same for a list that `+` has put together. A null pointer is an item with no JSON form.
    json_pointers
  };

  /// Null.
  Value() = default;

  static Value boolean(bool flag) { return {Kind::boolean, flag ? 1U : 0U}; }
  static Value integer(std::int64_t number) { return {Kind::integer, static_cast<std::uint64_t>(number)}; }
  static Value unsigned_integer(std::uint64_t number) { return {Kind::unsigned_integer, number}; }
  static Value real(double number) { return {Kind::real, std::bit_cast<std::uint64_t>(number)}; }
  static Value duration(std::int64_t nanos) { return {Kind::duration, static_cast<std::uint64_t>(nanos)}; }
  static Value timestamp(Instant time) {
    Value value(Kind::timestamp, static_cast<std::uint64_t>(time.seconds));
    value.size_ = static_cast<std::uint32_t>(time.nanos);
    value.extra_.offset = time.offset;
    return value;
  }
  static Value string(std::string_view text) { return {Kind::string, text.data(), text.size()}; }
  static Value bytes(std::string_view text) { return {Kind::bytes, text.data(), text.size()}; }
  static Value type(std::string_view name) { return {Kind::type, name.data(), name.size()}; }
  /// `server_words` is how the API server says it, if that differs.
  static Value error(std::string_view message, const char* server_words = nullptr) {
    Value value(Kind::error, message.data(), message.size());
    value.extra_.server_words = server_words;
    return value;
  }
  static Value optional(const Value* content) { return {Kind::optional, content, 0}; }
  static Value none() { return optional(nullptr); }
  static Value list(std::span<const Value> items) { return {Kind::list, items.data(), items.size()}; }
  /// For `make_map`, which orders the entries.
  static Value map(const Entry* entries, std::size_t count) { return {Kind::map, entries, count}; }
  /// A value of a library's own type.
  static Value opaque(Kind kind, const void* object) { return {kind, object, 0}; }
  /// A list, a map or an untyped value of the object.
  static Value view(Kind kind, const Json& json, std::size_t count, const Type& type) {
    return Value(kind, &json, count).with(Storage::json, type);
  }
  static Value view(std::span<const Json* const> items, const Type& type) {
    return Value(Kind::list, static_cast<const void*>(items.data()), items.size())
        .with(Storage::json_pointers, type);
  }

  Kind kind() const { return kind_; }
  bool is(Kind wanted) const { return kind_ == wanted; }
  bool is_error() const { return is(Kind::error); }
  bool is_true() const { return is(Kind::boolean) && as_bool(); }
  bool is_false() const { return is(Kind::boolean) && !as_bool(); }

  bool as_bool() const { return data_.bits != 0; }
  /// An int, or a duration in nanoseconds.
  std::int64_t as_int() const { return static_cast<std::int64_t>(data_.bits); }
  std::uint64_t as_uint() const { return data_.bits; }
  double as_double() const { return std::bit_cast<double>(data_.bits); }
  Instant as_timestamp() const { return {as_int(), static_cast<std::int32_t>(size_), extra_.offset}; }
  /// A string, bytes, a type's name or an error's message.
  std::string_view text() const { return {static_cast<const char*>(data_.pointer), size_}; }
  /// An error's message in the API server's words.
  std::string_view server_words() const {
    return extra_.server_words != nullptr ? extra_.server_words : text();
  }
  /// An optional's content, or null.
  const Value* content() const { return static_cast<const Value*>(data_.pointer); }
  template <typename Object>
  const Object& as() const {
    return *static_cast<const Object*>(data_.pointer);
  }

  /// Of a list's items or a map's entries. See containers.hpp for their content.
  std::size_t count() const { return size_; }
  Storage storage() const { return storage_; }
  bool is_view() const { return storage_ != Storage::values; }
  const Type& schema_type() const { return *extra_.type; }
  template <typename Item>
  std::span<const Item> items() const {
    return {static_cast<const Item*>(data_.pointer), size_};
  }

 private:
  Value(Kind kind, std::uint64_t bits) : kind_(kind), data_{.bits = bits} {}
  Value(Kind kind, const void* pointer, std::size_t size)
      : kind_(kind), size_(static_cast<std::uint32_t>(size)), data_{.pointer = pointer} {}

  Value with(Storage storage, const Type& type) {
    storage_ = storage;
    extra_.type = &type;
    return *this;
  }

  Kind kind_ = Kind::null;
  Storage storage_ = Storage::values;
  std::uint32_t size_ = 0;
  union {
    std::uint64_t bits;
    const void* pointer;
  } data_{};
  union {
    const Type* type;
    std::int32_t offset;
    const char* server_words;
  } extra_{};
};

struct Entry {
  Value key;
  Value value;
};

}  // namespace crdgate::cel
