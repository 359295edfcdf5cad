#include "validation/cel/comparison.hpp"

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/format.h>

#include "validation/cel/containers.hpp"
#include "validation/formats/go_text.hpp"
#include "validation/model/schema.hpp"

namespace crdgate::cel {
namespace {

using KeyIndex = std::unordered_map<std::string, std::size_t>;

Value equal_by_left(Runtime& runtime, const Value& a, const Value& b);

double to_double(const Value& number) {
  if (number.is(Kind::real)) return number.as_double();
  return number.is(Kind::integer) ? static_cast<double>(number.as_int())
                                  : static_cast<double>(number.as_uint());
}

std::partial_ordering compare_mixed_numbers(const Value& a, const Value& b) {
  if (a.is(Kind::real) || b.is(Kind::real)) return to_double(a) <=> to_double(b);
  if (a.is(Kind::integer) && a.as_int() < 0) return std::partial_ordering::less;
  if (b.is(Kind::integer) && b.as_int() < 0) return std::partial_ordering::greater;
  return a.as_uint() <=> b.as_uint();
}

std::string_view list_type_of(const Value& list) {
  const Schema* schema = list.schema_type().schema;
  return schema != nullptr ? schema->list_type : "";
}

/// The JSON that the server gets when it unwraps a value. Null if what it gets is not JSON.
const Json* to_json(Runtime& runtime, const Value& value) {
  Arena& arena = runtime.arena();
  if (value.storage() == Value::Storage::json) return &value.as<Json>();
  switch (value.kind()) {
    case Kind::boolean: return &arena.make(Json(value.as_bool()));
    case Kind::integer: return &arena.make(Json(value.as_int()));
    case Kind::real: return &arena.make(Json(value.as_double()));
    case Kind::string:
      runtime.spend_on(value.text());
      return &arena.make(Json(value.text()), value.text().size());
    default: return nullptr;
  }
}

/// A text that is the same for two scalars if Go's maps take them for one key.
std::string hash_key(Runtime& runtime, const Json& json) {
  runtime.spend(8);
  runtime.spend_on(json.text());
  switch (json.kind()) {
    case Json::Kind::null: return "null";
    case Json::Kind::boolean: return json.boolean() ? "true" : "false";
    case Json::Kind::integer: return fmt::format("i{};", json.integer());
    case Json::Kind::real: return fmt::format("d{};", json.number() + 0.0);
    case Json::Kind::string: return fmt::format("s{}:{}", json.text().size(), json.text());
    default: throw Panic("sets of objects or lists cannot be compared or joined", go_type(json));
  }
}

std::unordered_set<std::string> set_keys(Runtime& runtime, const Value& set) {
  std::unordered_set<std::string> keys;
  for (std::size_t i = 0; i < set.count(); ++i) {
    if (const Json* item = json_item_at(set, i)) keys.insert(hash_key(runtime, *item));
  }
  return keys;
}

/// The server looks the keys up by their escaped names, so it finds none that needs escaping.
std::optional<std::string> list_map_key(Runtime& runtime, const Value& list, const Json* item) {
  if (item == nullptr || !item->is_object()) return std::nullopt;
  std::string key;
  for (const std::string_view name : list.schema_type().schema->list_map_keys) {
    key += hash_key(runtime, (*item)[escape_name(name).value_or(std::string(name))]);
  }
  return key;
}

KeyIndex list_map_index(Runtime& runtime, const Value& list) {
  KeyIndex index;
  for (std::size_t i = 0; i < list.count(); ++i) {
    if (const auto key = list_map_key(runtime, list, json_item_at(list, i))) index[*key] = i;
  }
  return index;
}

Value equal_sets(Runtime& runtime, const Value& a, const Value& b) {
  const auto keys = set_keys(runtime, a);
  for (const Value& item : items_of(runtime, b)) {
    if (item.is(Kind::bytes)) throw Panic("sets of bytes cannot be compared", "[]uint8");
    const Json* json = to_json(runtime, item);
    if (json == nullptr || !keys.contains(hash_key(runtime, *json))) return Value::boolean(false);
  }
  return Value::boolean(true);
}

Value equal_list_maps(Runtime& runtime, const Value& a, const Value& b) {
  const KeyIndex index = list_map_index(runtime, a);
  for (const Value& item : items_of(runtime, b)) {
    const auto key = list_map_key(runtime, a, to_json(runtime, item));
    const auto found = key ? index.find(*key) : index.end();
    if (found == index.end()) return Value::boolean(false);
    const Value same = equal_by_left(runtime, item_at(runtime, a, found->second), item);
    if (!same.is_true()) return same;
  }
  return Value::boolean(true);
}

Value equal_lists(Runtime& runtime, const Value& a, const Value& b) {
  if (!b.is(Kind::list)) return follows_schema(a) ? no_overload(b) : Value::boolean(false);
  if (a.count() != b.count()) return Value::boolean(false);
  if (follows_schema(a) && list_type_of(a) == "set") return equal_sets(runtime, a, b);
  if (follows_schema(a) && list_type_of(a) == "map") return equal_list_maps(runtime, a, b);
  for (std::size_t i = 0; i < a.count(); ++i) {
    const Value left = item_at(runtime, a, i);
    const Value right = item_at(runtime, b, i);
    const Value same = follows_schema(a) ? equal_by_left(runtime, left, right) : equal(runtime, left, right);
    if (follows_schema(a) ? !same.is_true() : same.is_false()) return same;
  }
  return Value::boolean(true);
}

void spend_on_json(Runtime& runtime, const Json& json) {
  runtime.spend_on(json.text());
  for (const Json& item : json.items()) spend_on_json(runtime, item);
  for (const Member& member : json.members()) spend_on_json(runtime, member.value);
}

bool equal_json(Runtime& runtime, const Json& a, const Json& b) {
  spend_on_json(runtime, a);
  return a == b;
}

Value equal_to_view(Runtime& runtime, const Value& a, const Value& b) {
  const Type& type = a.schema_type();
  for (const Member& member : a.as<Json>().members()) {
    if (type.kind == Kind::object && type.property(member.key) == nullptr) {
      if (!follows_schema(b)) return no_overload();
      runtime.spend(1);
      const Json* other = b.as<Json>().find(member.key);
      if (other != nullptr && !equal_json(runtime, member.value, *other)) return Value::boolean(false);
      continue;
    }
    const auto left = find(runtime, a, Value::string(member.key));
    const auto right = find(runtime, b, Value::string(member.key));
    // Before 1.34 a field that is null, or whose name cannot be looked up, makes an object unequal to itself.
    const bool must_be_found = !runtime.release().has(Feature::cel_null_fields_are_equal);
    if (left.has_value() != right.has_value() || (!left && must_be_found)) return Value::boolean(false);
    if (!left) continue;
    if (const Value same = equal_by_left(runtime, *left, *right); !same.is_true()) return same;
  }
  return Value::boolean(true);
}

Value equal_maps(Runtime& runtime, const Value& a, const Value& b) {
  if (!b.is(Kind::map)) return follows_schema(a) ? no_overload(b) : Value::boolean(false);
  if (a.count() != b.count()) return Value::boolean(false);
  if (follows_schema(a)) return equal_to_view(runtime, a, b);
  for (std::size_t i = 0; i < a.count(); ++i) {
    const Entry entry = entry_at(runtime, a, i).value();
    const auto other = find(runtime, b, entry.key);
    if (!other || equal(runtime, entry.value, *other).is_false()) return Value::boolean(false);
  }
  return Value::boolean(true);
}

Value equal_optionals(Runtime& runtime, const Value& a, const Value& b) {
  if (!b.is(Kind::optional)) return Value::boolean(false);
  if (a.content() == nullptr || b.content() == nullptr) return Value::boolean(a.content() == b.content());
  return equal_by_left(runtime, *a.content(), *b.content());
}

/// Inside the object's lists and maps, null on the right gets no treatment of its own.
Value equal_by_left(Runtime& runtime, const Value& a, const Value& b) {
  runtime.spend(1);
  if (is_text(a.kind()) || a.is(Kind::type)) {
    if (a.kind() != b.kind() || a.text().size() != b.text().size()) return Value::boolean(false);
    runtime.spend_on(a.text());
    return Value::boolean(a.text() == b.text());
  }
  if (is_ordered(a.kind())) return Value::boolean(std::is_eq(compare(a, b)));
  if (is_library_kind(a.kind())) {
    return a.kind() == b.kind() ? a.as<Opaque>().equals(b.as<Opaque>()) : no_overload(b);
  }
  const Runtime::Nesting nesting(runtime);
  switch (a.kind()) {
    case Kind::null: return Value::boolean(b.is(Kind::null));
    case Kind::list: return equal_lists(runtime, a, b);
    case Kind::map: return equal_maps(runtime, a, b);
    case Kind::optional: return equal_optionals(runtime, a, b);
    case Kind::untyped: {
      const Json* other = to_json(runtime, b);
      return Value::boolean(other != nullptr && equal_json(runtime, a.as<Json>(), *other));
    }
    default: return no_overload(a);
  }
}

}  // namespace

Value equal(Runtime& runtime, const Value& a, const Value& b) {
  if (a.is(Kind::null) || b.is(Kind::null)) return Value::boolean(a.kind() == b.kind());
  return equal_by_left(runtime, a, b);
}

std::partial_ordering compare(const Value& a, const Value& b) {
  if (a.kind() != b.kind()) {
    return is_number(a.kind()) && is_number(b.kind()) ? compare_mixed_numbers(a, b)
                                                      : std::partial_ordering::unordered;
  }
  switch (a.kind()) {
    case Kind::boolean:
    case Kind::integer:
    case Kind::duration: return a.as_int() <=> b.as_int();
    case Kind::unsigned_integer: return a.as_uint() <=> b.as_uint();
    case Kind::real: return a.as_double() <=> b.as_double();
    case Kind::string:
    case Kind::bytes: return a.text() <=> b.text();
    case Kind::timestamp: {
      const Instant left = a.as_timestamp();
      const Instant right = b.as_timestamp();
      return std::pair(left.seconds, left.nanos) <=> std::pair(right.seconds, right.nanos);
    }
    default: return std::partial_ordering::unordered;
  }
}

Value contains(Runtime& runtime, const Value& list, const Value& item) {
  Value result = Value::boolean(false);
  for (std::size_t i = 0; i < list.count(); ++i) {
    const Value member = item_at(runtime, list, i);
    const Value same =
        follows_schema(list) ? equal_by_left(runtime, member, item) : equal_by_left(runtime, item, member);
    if (same.is_true()) return same;
    if (follows_schema(list) && !result.is_error()) result = same;
  }
  return result;
}

Value concatenate(Runtime& runtime, const Value& a, const Value& b) {
  if (!follows_schema(a)) {
    if (a.count() == 0) return b;
    std::vector<Value> items = items_of(runtime, a);
    for (const Value& item : items_of(runtime, b)) items.push_back(item);
    return runtime.list(items);
  }
  runtime.spend(a.count());
  std::vector<const Json*> items;
  items.reserve(a.count() + b.count());
  for (std::size_t i = 0; i < a.count(); ++i) items.push_back(json_item_at(a, i));
  const std::string_view list_type = list_type_of(a);
  auto keys = list_type == "set" ? set_keys(runtime, a) : std::unordered_set<std::string>();
  const KeyIndex index = list_type == "map" ? list_map_index(runtime, a) : KeyIndex();
  for (const Value& item : items_of(runtime, b)) {
    const Json* json = to_json(runtime, item);
    if (list_type == "set" && json != nullptr && !keys.insert(hash_key(runtime, *json)).second) continue;
    const auto key = list_type == "map" ? list_map_key(runtime, a, json) : std::nullopt;
    if (const auto found = key ? index.find(*key) : index.end(); found != index.end()) {
      items[found->second] = json;
    } else {
      items.push_back(json);
    }
  }
  return Value::view(runtime.arena().copy(items), a.schema_type());
}

}  // namespace crdgate::cel
