#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace crdgate {
struct Schema;
}

namespace crdgate::cel {

/// Of types and of values. Only a type is `dyn`, an `object` or a `variable`: at run time an object is a map.
/// Only a value is an `error`.
enum class Kind : std::uint8_t {
  dyn,
  null,
  boolean,
  integer,
  unsigned_integer,
  real,
  string,
  bytes,
  duration,
  timestamp,
  list,
  map,
  object,
  optional,
  type,
  url,
  quantity,
  ip,
  cidr,
  format,
  semver,
  authorizer,
  path_check,
  group_check,
  resource_check,
  decision,
  /// A schema with no `type`.
  untyped,
  variable,
  error
};

std::string_view name_of(Kind kind);
std::optional<Kind> kind_named(std::string_view name);
/// What `type()` calls values of a kind.
std::string_view runtime_type_name(Kind kind);

constexpr bool is_number(Kind kind) {
  return kind == Kind::integer || kind == Kind::unsigned_integer || kind == Kind::real;
}
constexpr bool is_text(Kind kind) {
  return kind == Kind::string || kind == Kind::bytes;
}
constexpr bool is_ordered(Kind kind) {
  return kind >= Kind::boolean && kind <= Kind::timestamp;
}
constexpr bool is_library_kind(Kind kind) {
  return kind >= Kind::url && kind <= Kind::decision;
}

struct Type;

struct Field {
  /// As in the schema, not escaped.
  std::string_view name;
  const Type* type = nullptr;
};

struct Type {
  /// An object's property, by its name in the schema.
  const Field* property(std::string_view name) const;
  /// An object's property, by the escaped name that a rule writes. Null if rules cannot see it.
  const Field* field(std::string_view escaped_name) const;

  Kind kind = Kind::dyn;
  /// A list's item, a map's value, an optional's content, or what a type value stands for.
  const Type* element = nullptr;
  const Type* key = nullptr;
  /// The number of a type variable.
  std::uint32_t variable = 0;

  // The rest is set for the type of a schema.

  /// False for an untyped schema, and for lists and maps of such.
  bool is_visible = true;
  /// Null for the fields that the server adds to a resource.
  const Schema* schema = nullptr;
  /// Sorted by name.
  std::span<const Field> fields;
  /// The size that the cost estimate assumes, and the fewest bytes of JSON that a value takes.
  std::uint64_t max_size = 0;
  std::uint64_t min_bytes = 0;
};

/// The type of a kind that has no parameters.
const Type& simple_type(Kind kind);

/// "list<string>", cut short if it is very deep.
std::string to_text(const Type& type);

bool is_reserved_word(std::string_view word);
/// How a rule writes a property's name, if it can.
std::optional<std::string> escape_name(std::string_view name);
std::optional<std::string> unescape_name(std::string_view escaped);

}  // namespace crdgate::cel
