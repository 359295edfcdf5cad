#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "validation/cel/runtime.hpp"

namespace crdgate::cel {

// Lists and maps, whether a rule has built them or they are views of the object.

/// A part of the object as a rule sees it, or an error if it does not fit its type.
Value read(Runtime& runtime, const Json& json, const Type& type);

/// The same view with its schema forgotten: formats stay strings, and names are not unescaped.
Value without_schema(const Value& value);

/// Whether a list or a map is the object's, and has not lost its schema. The server compares those
/// differently.
bool follows_schema(const Value& container);

Value item_at(Runtime& runtime, const Value& list, std::size_t index);
/// The JSON behind an item of a view, if it has any.
const Json* json_item_at(const Value& list, std::size_t index);
std::vector<Value> items_of(Runtime& runtime, const Value& list);

/// Empty for what a rule cannot see of an object. Without `with_value`, only the key is set.
std::optional<Entry> entry_at(Runtime& runtime, const Value& map, std::size_t index, bool with_value = true);
std::optional<Value> find(Runtime& runtime, const Value& map, const Value& key);
/// A declared property of an object's view. Null counts as absent.
std::optional<Value> find_property(Runtime& runtime, const Value& object, const Field& field);

/// Of entries with one key, the last wins.
Value make_map(Runtime& runtime, std::vector<Entry> entries);

/// `container[key]`: empty if there is no such key or index, and an error if the key is of no use.
std::optional<Value> look_up(Runtime& runtime, const Value& container, const Value& key);

/// What `size()` gives. For the run-time cost, any other value has size 1.
std::size_t size_of(Runtime& runtime, const Value& value);

}  // namespace crdgate::cel
