#include "validation/cel/containers.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/format.h>

#include "validation/document/base64.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/go_errors.hpp"
#include "validation/formats/go_text.hpp"
#include "validation/model/schema.hpp"

namespace crdgate::cel {
namespace {

constexpr Type any_json{.kind = Kind::dyn};
constexpr Type any_json_list{.kind = Kind::list, .element = &any_json};
constexpr Type any_json_map{.kind = Kind::map, .element = &any_json};

Value read_any(const Json& json) {
  switch (json.kind()) {
    case Json::Kind::null: break;
    case Json::Kind::boolean: return Value::boolean(json.boolean());
    case Json::Kind::integer: return Value::integer(json.integer());
    case Json::Kind::real: return Value::real(json.number());
    case Json::Kind::string: return Value::string(json.text());
    case Json::Kind::array: return Value::view(Kind::list, json, json.items().size(), any_json_list);
    case Json::Kind::object: return Value::view(Kind::map, json, json.members().size(), any_json_map);
  }
  return {};
}

/// The server checks the format with the standard alphabet, and then decodes with the one for URLs.
std::optional<std::string> from_url_base64(std::string_view text) {
  if (text.find_first_of("+/") != std::string_view::npos) return std::nullopt;
  std::string standard(text);
  std::ranges::replace(standard, '-', '+');
  std::ranges::replace(standard, '_', '/');
  return from_base64(standard);
}

std::string server_words_for_format(std::string_view text, std::string_view format) {
  if (format == "duration") return fmt::format("Invalid duration {0}: unable to parse {0} as duration", text);
  return fmt::format("Invalid {} formatted string {}: {}", format, text,
                     format == "byte"
                         ? go_url_base64_error(text)
                         : go_time_error(text, format == "date" ? "2006-01-02" : "2006-01-02T15:04:05"));
}

std::string server_words_for_type(const Json& json, Kind wanted) {
  if (json.is_null()) return "got null for schema with nullable=false";
  switch (wanted) {
    case Kind::object:
    case Kind::map: return "expected a map for the provided schema with type=object";
    case Kind::list: return "expected an array for the provided schema with type=array";
    case Kind::dyn: return "expected XIntOrString value to be either a string or integer";
    case Kind::integer: return fmt::format("expected int, got {}", go_type(json));
    case Kind::real: return fmt::format("expected float, got {}", go_type(json));
    case Kind::boolean: return fmt::format("expected bool, got {}", go_type(json));
    default: return fmt::format("expected string, got {}", go_type(json));
  }
}

Value read_formatted(Runtime& runtime, std::string_view text, const Type& type) {
  runtime.spend(text.size());
  if (type.kind == Kind::bytes) {
    if (const auto bytes = from_url_base64(text)) return runtime.bytes(*bytes);
  } else if (type.kind == Kind::duration) {
    if (const auto nanos = parse_duration_format(text)) return Value::duration(*nanos);
  } else if (const auto time = type.schema->format == "date" ? parse_date(text) : parse_rfc3339(text)) {
    return Value::timestamp(*time);
  }
  return runtime.error(fmt::format("{} cannot be read in the format {}", quote(text), type.schema->format),
                       server_words_for_format(shorten(text, longest_text_in_error), type.schema->format));
}

/// Any strict order will do. Keys that Go compares by address are all distinct, as NaN is.
std::partial_ordering key_order(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) return a.kind() <=> b.kind();
  switch (a.kind()) {
    case Kind::null: return std::partial_ordering::equivalent;
    case Kind::string:
    case Kind::type: return a.text() <=> b.text();
    case Kind::boolean:
    case Kind::integer:
    case Kind::unsigned_integer:
    case Kind::duration: return a.as_int() <=> b.as_int();
    case Kind::real:
      if (std::isnan(a.as_double()) != std::isnan(b.as_double())) {
        return std::isnan(a.as_double()) <=> std::isnan(b.as_double());
      }
      return a.as_double() <=> b.as_double();
    case Kind::timestamp: return a.as_timestamp() <=> b.as_timestamp();
    default: return std::partial_ordering::unordered;
  }
}

bool key_precedes(const Value& a, const Value& b) {
  return std::is_lt(key_order(a, b));
}

std::optional<Value> find_exactly(const Value& map, const Value& key) {
  if (key.is(Kind::bytes)) throw Panic("bytes cannot be the key of a map", "types.Bytes");
  const auto entries = map.items<Entry>();
  const auto found = std::ranges::lower_bound(entries, key, key_precedes, &Entry::key);
  if (found == entries.end() || !std::is_eq(key_order(found->key, key))) return std::nullopt;
  return found->value;
}

std::optional<std::int64_t> exact_int(const Value& number) {
  if (number.is(Kind::integer) || (number.is(Kind::unsigned_integer) && number.as_int() >= 0)) {
    return number.as_int();
  }
  if (!number.is(Kind::real)) return std::nullopt;
  const double real = number.as_double();
  if (real != std::trunc(real) || std::abs(real) >= 0x1p63) return std::nullopt;
  return static_cast<std::int64_t>(real);
}

std::optional<Value> find_in_view(Runtime& runtime, const Value& map, std::string_view key) {
  const Type& type = map.schema_type();
  if (type.kind == Kind::map) {
    const Json* member = map.as<Json>().find(key);
    return member != nullptr ? std::optional(read(runtime, *member, *type.element)) : std::nullopt;
  }
  const Field* field = nullptr;
  if (key.find("__") == std::string_view::npos) {
    field = type.property(key);
  } else if (const auto name = unescape_name(key)) {
    field = type.property(*name);
  }
  return field != nullptr ? find_property(runtime, map, *field) : std::nullopt;
}

}  // namespace

Value read(Runtime& runtime, const Json& json, const Type& type) {
  if (&type == &any_json) return read_any(json);
  switch (type.kind) {
    case Kind::string:
      if (json.is_string()) return Value::string(json.text());
      break;
    case Kind::object:
    case Kind::map:
      if (json.is_object()) return Value::view(Kind::map, json, json.members().size(), type);
      break;
    case Kind::list:
      if (json.is_array()) return Value::view(Kind::list, json, json.items().size(), type);
      break;
    case Kind::integer:
      if (json.is_integer()) return Value::integer(json.integer());
      break;
    case Kind::real:
      if (json.is_number()) return Value::real(json.number());
      break;
    case Kind::boolean:
      if (json.is_boolean()) return Value::boolean(json.boolean());
      break;
    case Kind::dyn:
      if (json.is_integer() || json.is_string()) return read_any(json);
      break;
    case Kind::untyped:
      if (!json.is_null()) return Value::view(Kind::untyped, json, 0, type);
      break;
    default:
      if (json.is_string()) return read_formatted(runtime, json.text(), type);
  }
  if (json.is_null() && type.schema != nullptr && type.schema->nullable) return {};
  return runtime.error(fmt::format("{} cannot be read as {}", describe(json.kind()), name_of(type.kind)),
                       "invalid data, " + server_words_for_type(json, type.kind));
}

Value without_schema(const Value& value) {
  return value.storage() == Value::Storage::json ? read_any(value.as<Json>()) : value;
}

bool follows_schema(const Value& container) {
  return container.is_view() && container.schema_type().element != &any_json;
}

const Json* json_item_at(const Value& list, std::size_t index) {
  return list.storage() == Value::Storage::json ? &list.as<Json>().items()[index]
                                                : list.items<const Json*>()[index];
}

Value item_at(Runtime& runtime, const Value& list, std::size_t index) {
  if (!list.is_view()) return list.items<Value>()[index];
  const Json* json = json_item_at(list, index);
  return json != nullptr ? read(runtime, *json, *list.schema_type().element)
                         : Value::error("an item that + added does not fit the list's schema");
}

std::vector<Value> items_of(Runtime& runtime, const Value& list) {
  runtime.spend(list.count());
  runtime.arena().require(list.count(), sizeof(Value));
  std::vector<Value> items;
  items.reserve(list.count());
  for (std::size_t i = 0; i < list.count(); ++i) items.push_back(item_at(runtime, list, i));
  return items;
}

std::optional<Entry> entry_at(Runtime& runtime, const Value& map, std::size_t index, bool with_value) {
  if (!map.is_view()) return map.items<Entry>()[index];
  const Member& member = map.as<Json>().members()[index];
  Entry entry{Value::string(member.key)};
  const Type* type = map.schema_type().element;
  if (type == nullptr) {
    const Field* field = map.schema_type().property(member.key);
    if (field == nullptr) return std::nullopt;
    if (const auto escaped = escape_name(member.key); escaped && escaped != member.key) {
      entry.key = runtime.string(*escaped);
    }
    type = field->type;
  }
  if (with_value) entry.value = read(runtime, member.value, *type);
  return entry;
}

std::optional<Value> find_property(Runtime& runtime, const Value& object, const Field& field) {
  const Json* member = object.as<Json>().find(field.name);
  if (member == nullptr || member->is_null()) return std::nullopt;
  return read(runtime, *member, *field.type);
}

std::optional<Value> find(Runtime& runtime, const Value& map, const Value& key) {
  if (key.is(Kind::string)) runtime.spend_on(key.text());
  if (map.is_view()) return key.is(Kind::string) ? find_in_view(runtime, map, key.text()) : no_overload(key);
  if (const auto found = find_exactly(map, key)) return found;
  const auto whole = exact_int(key);
  if (!whole) return std::nullopt;
  if (const auto found = find_exactly(map, Value::integer(*whole))) return found;
  return *whole >= 0 ? find_exactly(map, Value::unsigned_integer(*whole)) : std::nullopt;
}

Value make_map(Runtime& runtime, std::vector<Entry> entries) {
  for (const Entry& entry : entries) {
    if (entry.key.is(Kind::bytes)) throw Panic("bytes cannot be the key of a map", "types.Bytes");
    runtime.spend(8);
    if (entry.key.is(Kind::string)) runtime.spend_on(entry.key.text());
  }
  std::ranges::reverse(entries);
  std::ranges::stable_sort(entries, key_precedes, &Entry::key);
  const auto same_key = [](const Entry& a, const Entry& b) { return std::is_eq(key_order(a.key, b.key)); };
  entries.erase(std::unique(entries.begin(), entries.end(), same_key), entries.end());
  return Value::map(runtime.arena().copy(entries).data(), entries.size());
}

std::optional<Value> look_up(Runtime& runtime, const Value& container, const Value& key) {
  if (!is_number(key.kind()) && !key.is(Kind::string) && !key.is(Kind::boolean)) return no_overload(key);
  if (container.is(Kind::map)) return find(runtime, container, key);
  if (!container.is(Kind::list)) return std::nullopt;
  const auto index = exact_int(key);
  if (index && (*index < 0 || static_cast<std::size_t>(*index) >= container.count())) return std::nullopt;
  if (!index || (follows_schema(container) && !key.is(Kind::integer))) {
    return runtime.error(fmt::format("this {} cannot be the index of a list", name_of(key.kind())));
  }
  return item_at(runtime, container, static_cast<std::size_t>(*index));
}

std::size_t size_of(Runtime& runtime, const Value& value) {
  const Value* inner = &value;
  while (inner->is(Kind::optional) && inner->content() != nullptr) inner = inner->content();
  switch (inner->kind()) {
    case Kind::string: runtime.spend_on(inner->text()); return count_code_points(inner->text());
    case Kind::bytes: return inner->text().size();
    case Kind::list:
    case Kind::map: return inner->count();
    default: return 1;
  }
}

}  // namespace crdgate::cel
