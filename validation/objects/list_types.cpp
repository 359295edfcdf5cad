#include "validation/objects/list_types.hpp"

#include <algorithm>

#include "validation/objects/equality.hpp"

namespace crdgate {
namespace {

/// The first item of a list-map that cannot have keys.
std::optional<std::size_t> keyless_item(const Value& list, const Schema& schema) {
  if (schema.list_type != "map") return std::nullopt;
  const auto items = list.items();
  const auto found =
      std::ranges::find_if(items, [](const Value& item) { return !item.is_object() && !item.is_null(); });
  return found != items.end() ? std::optional<std::size_t>(found - items.begin()) : std::nullopt;
}

Value identity_of(const Value& item, const Schema& schema) {
  if (schema.list_type != "map") return item;
  Value keys = Value::object();
  for (const std::string_view key : schema.list_map_keys) {
    if (const Value* part = item.find(key)) keys.set(key, *part);
  }
  return keys;
}

}  // namespace

std::vector<std::size_t> repeats_in(const Value& list, const Schema& schema, WorkMeter& meter) {
  if (schema.list_type == "map") return repeated_items(list.items(), schema.list_map_keys, meter);
  return schema.list_type == "set" ? repeated_items(list.items(), {}, meter) : std::vector<std::size_t>();
}

bool breaks_a_list_type(const Value& value, const Schema& schema, WorkMeter& meter) {
  meter.spend();
  if (keyless_item(value, schema) || !repeats_in(value, schema, meter).empty()) return true;
  const auto breaks = [&](const Value& inner, const Schema* inner_schema) {
    return inner_schema != nullptr && breaks_a_list_type(inner, *inner_schema, meter);
  };
  return std::ranges::any_of(value.items(),
                             [&](const Value& item) { return breaks(item, schema.items.get()); }) ||
         std::ranges::any_of(value.members(),
                             [&](const Member& one) { return breaks(one.value, schema.member(one.key)); });
}

void add_list_type_causes(const CheckedValue& list, std::span<const std::size_t> repeats, Causes& causes,
                          WorkMeter& meter) {
  const auto items = list.value.items();
  if (const auto index = keyless_item(list.value, list.schema)) {
    return causes.add_invalid(Cause::Check::list_types, causes.field(list.path.index(*index)), items[*index],
                              "must be an object for an array of list-type map");
  }
  std::vector<Value> repeated;
  repeated.reserve(repeats.size());
  for (const std::size_t index : repeats) repeated.push_back(identity_of(items[index], list.schema));
  // The server reports only the second of several equal items.
  const std::vector<std::size_t> later = repeated_items(repeated, {}, meter);
  for (std::size_t i = 0; i < repeats.size() && !causes.is_full(); ++i) {
    if (std::ranges::binary_search(later, i)) continue;
    causes.add({Cause::Check::list_types, Cause::Reason::duplicate, causes.field(list.path.index(repeats[i])),
                causes.shown(repeated[i])});
  }
}

}  // namespace crdgate
