#include "validation/cel/schema_types.hpp"

#include <algorithm>

namespace crdgate::cel {
namespace {

/// Less the quotes or brackets around it.
constexpr std::uint64_t max_content_bytes = max_request_bytes - 2;
constexpr std::uint64_t max_bytes_in_code_point = 4;

constexpr Type added_string{.kind = Kind::string, .max_size = max_content_bytes, .min_bytes = 2};
constexpr std::int64_t longest_name = 253;

std::uint64_t bound_or(std::optional<std::int64_t> bound, std::uint64_t assumed, std::uint64_t factor = 1) {
  return bound ? factor * static_cast<std::uint64_t>(std::max<std::int64_t>(*bound, 0)) : assumed;
}

bool declares_resource_fields(const Schema& schema) {
  const auto declares = [](const Schema& parent, std::string_view name, std::string_view type) {
    const Schema* property = parent.property(name);
    return property != nullptr && property->type == type;
  };
  return declares(schema, "apiVersion", "string") && declares(schema, "kind", "string") &&
         declares(schema, "metadata", "object") && declares(*schema.property("metadata"), "name", "string") &&
         declares(*schema.property("metadata"), "generateName", "string");
}

}  // namespace

const Type& SchemaTypes::of(const Schema& schema, bool is_root) {
  auto& known = is_root ? root_types_ : types_;
  if (const auto found = known.find(&schema); found != known.end()) return found->second;
  Type type = build(schema, is_root || schema.embedded_resource);
  type.schema = &schema;
  return known.emplace(&schema, type).first->second;
}

Type SchemaTypes::build(const Schema& schema, bool is_resource) {
  const Bounds& bounds = *schema.bounds;
  if (schema.int_or_string) {
    const auto length =
        release_.has(Feature::cel_int_or_string_bounds_size) ? bounds.length.max : std::nullopt;
    return {.kind = Kind::dyn,
            .max_size = bound_or(length, max_content_bytes, max_bytes_in_code_point),
            .min_bytes = 1};
  }
  if (schema.type == "array" && schema.items) {
    const Type& item = of(*schema.items);
    return {.kind = Kind::list,
            .element = &item,
            .is_visible = item.is_visible,
            .max_size = bound_or(bounds.item_count.max, max_content_bytes / (item.min_bytes + 1)),
            .min_bytes = 2};
  }
  if (schema.type == "object" && schema.additional_properties) {
    const Type& value = of(*schema.additional_properties);
    return {.kind = Kind::map,
            .element = &value,
            .key = &simple_type(Kind::string),
            .is_visible = value.is_visible,
            .max_size = bound_or(bounds.property_count.max, max_content_bytes / (value.min_bytes + 6)),
            .min_bytes = 2};
  }
  if (schema.type == "object") return build_object(schema, is_resource);
  if (schema.type == "string") return build_string(schema);
  if (schema.type == "boolean") return {.kind = Kind::boolean, .min_bytes = 4};
  if (schema.type == "integer") return {.kind = Kind::integer, .min_bytes = 1};
  if (schema.type == "number") return {.kind = Kind::real, .min_bytes = 1};
  return {.kind = Kind::untyped, .is_visible = false};
}

Type SchemaTypes::build_object(const Schema& schema, bool is_resource) {
  const bool adds_fields = is_resource && !declares_resource_fields(schema);
  std::vector<Field> fields;
  fields.reserve(schema.properties.size());
  std::uint64_t min_bytes = 2;
  const auto add = [&](std::string_view name, const Type& type) {
    fields.push_back({name, &type});
    const bool has_default = type.schema != nullptr && type.schema->default_value != nullptr;
    if (type.is_visible && !has_default && schema.is_required(name)) {
      min_bytes += name.size() + type.min_bytes + 4;
    }
  };
  for (const Property& property : schema.properties) {
    if (!adds_fields || !is_resource_field(property.name)) add(property.name, of(property.schema));
  }
  if (adds_fields) {
    add("apiVersion", added_string);
    add("kind", added_string);
    add("metadata", added_metadata(schema.property("metadata")));
    std::ranges::sort(fields, {}, &Field::name);
  }
  return {.kind = Kind::object, .fields = fields_.emplace_back(std::move(fields)), .min_bytes = min_bytes};
}

const Type& SchemaTypes::added_metadata(const Schema* declared) {
  const auto name_field = [&](std::string_view name, std::int64_t longest) {
    if (!release_.has(Feature::cel_name_bounds_size)) return Field{name, &added_string};
    const Schema* schema = declared != nullptr ? declared->property(name) : nullptr;
    if (schema != nullptr) longest = std::min(longest, schema->bounds->length.max.value_or(longest));
    Type& type = added_types_.emplace_back(added_string);
    type.max_size = bound_or(longest, 0, max_bytes_in_code_point);
    return Field{name, &type};
  };
  // A generated name has at least one more character.
  const std::vector<Field>& fields = fields_.emplace_back(
      std::vector{name_field("generateName", longest_name - 1), name_field("name", longest_name)});
  return added_types_.emplace_back(Type{.kind = Kind::object, .fields = fields, .min_bytes = 2});
}

Type SchemaTypes::build_string(const Schema& schema) const {
  const auto length = schema.bounds->length.max;
  if (schema.format == "duration") return {.kind = Kind::duration, .max_size = 32, .min_bytes = 3};
  if (schema.format == "date") return {.kind = Kind::timestamp, .max_size = 12, .min_bytes = 12};
  if (schema.format == "date-time") return {.kind = Kind::timestamp, .max_size = 32, .min_bytes = 21};
  if (schema.format == "byte") {
    return {.kind = Kind::bytes, .max_size = bound_or(length, max_content_bytes), .min_bytes = 2};
  }
  std::uint64_t longest = max_content_bytes;
  if (!schema.enumeration.empty() && release_.has(Feature::cel_enum_bounds_size)) {
    longest = 0;
    for (const auto& value : schema.enumeration)
      longest = std::max<std::uint64_t>(longest, value.text().size());
  }
  return {
      .kind = Kind::string, .max_size = bound_or(length, longest, max_bytes_in_code_point), .min_bytes = 2};
}

}  // namespace crdgate::cel
