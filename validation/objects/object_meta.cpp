#include "validation/objects/object_meta.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/formats/formats.hpp"
#include "validation/formats/go_text.hpp"

namespace crdgate {
namespace {

enum class Shape { text, integer, flag, time, text_map, text_list, owners, managers, anything };

struct Field {
  std::string_view key;
  Shape shape;
};

constexpr std::array<Field, 15> metadata_fields{{{"annotations", Shape::text_map},
                                                 {"creationTimestamp", Shape::time},
                                                 {"deletionGracePeriodSeconds", Shape::integer},
                                                 {"deletionTimestamp", Shape::time},
                                                 {"finalizers", Shape::text_list},
                                                 {"generateName", Shape::text},
                                                 {"generation", Shape::integer},
                                                 {"labels", Shape::text_map},
                                                 {"managedFields", Shape::managers},
                                                 {"name", Shape::text},
                                                 {"namespace", Shape::text},
                                                 {"ownerReferences", Shape::owners},
                                                 {"resourceVersion", Shape::text},
                                                 {"selfLink", Shape::text},
                                                 {"uid", Shape::text}}};
constexpr std::array<Field, 6> owner_fields{{{"apiVersion", Shape::text},
                                             {"blockOwnerDeletion", Shape::flag},
                                             {"controller", Shape::flag},
                                             {"kind", Shape::text},
                                             {"name", Shape::text},
                                             {"uid", Shape::text}}};
constexpr std::array<Field, 7> manager_fields{{{"apiVersion", Shape::text},
                                               {"fieldsType", Shape::text},
                                               {"fieldsV1", Shape::anything},
                                               {"manager", Shape::text},
                                               {"operation", Shape::text},
                                               {"subresource", Shape::text},
                                               {"time", Shape::time}}};

const Field* field_named(std::span<const Field> fields, std::string_view key) {
  const auto found = std::ranges::find(fields, key, &Field::key);
  return found != fields.end() ? &*found : nullptr;
}

bool has_shape(const Value& value, Shape shape);

bool is_list_of(const Value& list, std::span<const Field> fields) {
  const auto fits = [&](const Member& member) {
    const Field* field = field_named(fields, member.key);
    return field == nullptr || has_shape(member.value, field->shape);
  };
  return list.is_array() && std::ranges::all_of(list.items(), [&](const Value& item) {
           return item.is_null() || (item.is_object() && std::ranges::all_of(item.members(), fits));
         });
}

bool has_shape(const Value& value, Shape shape) {
  if (value.is_null()) return true;
  const auto is_text = [](const Value& one) { return has_shape(one, Shape::text); };
  switch (shape) {
    case Shape::text: return value.is_string();
    case Shape::integer: return value.is_integer();
    case Shape::flag: return value.is_boolean();
    case Shape::time: return has_format(value.text(), "date-time", newest_release);
    case Shape::text_map:
      return value.is_object() && std::ranges::all_of(value.members(), is_text, &Member::value);
    case Shape::text_list: return value.is_array() && std::ranges::all_of(value.items(), is_text);
    case Shape::owners: return is_list_of(value, owner_fields);
    case Shape::managers: return is_list_of(value, manager_fields);
    case Shape::anything: break;
  }
  return true;
}

/// Whether Go leaves the value out when it writes the metadata back.
bool is_omitted(std::string_view key, const Value& value) {
  if (value.is_integer()) return key == "generation" && value.integer() == 0;
  return value.text().empty() && value.items().empty() && value.members().empty();
}

void keep_only(Value& object, std::span<const Field> fields, const Path& path, const OnDrop& on_drop) {
  object.filter_members([&](std::string_view key, const Value& member) {
    const bool known = field_named(fields, key) != nullptr;
    if (!known && on_drop) on_drop(path.entry(key), member);
    return known;
  });
}

std::string_view json_kind_of(const Value& value) {
  return value.is_number()    ? "number"
         : value.is_boolean() ? "bool"
         : value.is_string()  ? "string"
         : value.is_array()   ? "array"
                              : "object";
}

/// For a member that is not of its field's shape.
std::string decoding_error_of(const Field& field, const Value& value) {
  const auto error = [&](const Value& found, std::string_view type) {
    return fmt::format("json: cannot unmarshal {} into Go struct field ObjectMeta.{} of type {}",
                       json_kind_of(found), field.key, type);
  };
  const auto is_text = [](const Value& one) { return has_shape(one, Shape::text); };
  switch (field.shape) {
    case Shape::text_map:
      return value.is_object()
                 ? error(std::ranges::find_if_not(value.members(), is_text, &Member::value)->value, "string")
                 : error(value, "map[string]string");
    case Shape::text_list:
      return value.is_array() ? error(*std::ranges::find_if_not(value.items(), is_text), "string")
                              : error(value, "[]string");
    case Shape::integer: return error(value, "int64");
    case Shape::owners: return error(value, "[]v1.OwnerReference");
    case Shape::managers: return error(value, "[]v1.ManagedFieldsEntry");
    default: break;
  }
  return value.is_string()
             ? fmt::format(R"(parsing time {} as "2006-01-02T15:04:05Z07:00")", go_quoted(value.text()))
             : error(value, "string");
}

}  // namespace

std::vector<std::string_view> metadata_field_names() {
  std::vector<std::string_view> names;
  std::ranges::transform(metadata_fields, std::back_inserter(names), &Field::key);
  return names;
}

std::optional<std::string_view> metadata_type_wanted(std::string_view key, const Value& value) {
  const Field* field = field_named(metadata_fields, key);
  if (field == nullptr || has_shape(value, field->shape)) return std::nullopt;
  switch (field->shape) {
    case Shape::integer: return "an integer";
    case Shape::time: return "an RFC 3339 time";
    case Shape::text_map: return "a map of strings";
    case Shape::text_list: return "a list of strings";
    case Shape::owners: return "a list of owner references";
    case Shape::managers: return "a list of field managers";
    default: return "a string";
  }
}

std::optional<std::string> metadata_decoding_error(const Value& metadata) {
  if (!metadata.is_null() && !metadata.is_object())
    return fmt::format("json: cannot unmarshal {} into Go value of type v1.ObjectMeta",
                       json_kind_of(metadata));
  for (const auto& [key, value] : metadata.members()) {
    const Field* field = field_named(metadata_fields, key);
    if (field != nullptr && !has_shape(value, field->shape)) return decoding_error_of(*field, value);
  }
  return std::nullopt;
}

void discard_empty_metadata(Value& metadata) {
  metadata.filter_members([](std::string_view key, Value& member) {
    if (metadata_type_wanted(key, member)) return true;
    // Go reads a null in a map of strings as an empty string.
    member.for_each_member([](std::string_view /*name*/, Value& text) {
      if (text.is_null()) text = "";
    });
    return !is_omitted(key, member);
  });
}

void discard_unknown_metadata(Value& metadata, const Path& path, const OnDrop& on_drop) {
  keep_only(metadata, metadata_fields, path, on_drop);
  if (Value* owners = metadata.find("ownerReferences")) {
    const Path list = path.key("ownerReferences");
    std::size_t index = 0;
    for (Value& owner : owners->items()) keep_only(owner, owner_fields, list.index(index++), on_drop);
  }
}

void coerce_embedded_resource(Value& resource, const Path& path, const OnDrop& on_drop) {
  for (const std::string_view key : {"apiVersion", "kind"}) {
    const Value* member = resource.find(key);
    if (member == nullptr || member->is_string()) continue;
    if (on_drop) on_drop(path.key(key), *member);
    resource.erase(key);
  }

  Value* metadata = resource.find("metadata");
  if (metadata == nullptr) return;
  if (metadata->is_null()) *metadata = Value::object();
  const Path inner = path.key("metadata");
  discard_unknown_metadata(*metadata, inner, on_drop);
  metadata->filter_members([&](std::string_view key, const Value& member) {
    const bool kept = !is_omitted(key, member) && !metadata_type_wanted(key, member);
    if (!kept && on_drop) on_drop(inner.key(key), member);
    return kept;
  });
}

}  // namespace crdgate
