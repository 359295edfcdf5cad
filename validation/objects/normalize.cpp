#include "validation/objects/normalize.hpp"

#include <utility>
#include <vector>

#include <fmt/format.h>

#include "validation/objects/object_meta.hpp"

namespace crdgate {
namespace {

/// Several times what etcd stores of one object.
constexpr std::size_t most_bytes_of_defaults = std::size_t{16} << 20U;

bool is_misplaced_null(const Value& value, const Schema& schema) {
  return value.is_null() && !schema.nullable;
}

void discard_nulls_and_metadata(Value& value, const Schema& schema, const Path& path, const OnDrop& on_drop) {
  if (schema.items) {
    std::size_t index = 0;
    for (Value& item : value.items()) {
      discard_nulls_and_metadata(item, *schema.items, path.index(index++), on_drop);
    }
  }
  value.filter_members([&](std::string_view key, Value& member) {
    const Schema* declared = schema.property(key);
    const Schema* member_schema = declared != nullptr ? declared : schema.additional_properties.get();
    if (member_schema == nullptr) return true;
    const Path inner = declared != nullptr ? path.key(key) : path.entry(key);
    if (is_misplaced_null(member, *member_schema) && member_schema->default_value == nullptr) {
      if (on_drop) on_drop(inner, member);
      return false;
    }
    discard_nulls_and_metadata(member, *member_schema, inner, on_drop);
    return true;
  });
  if (schema.embedded_resource && !path.is_root()) coerce_embedded_resource(value, path, on_drop);
}

class Defaulter {
 public:
  explicit Defaulter(WorkMeter& meter) : meter_(meter) {}

  void walk(Value& value, const Schema& schema) {
    meter_.spend();
    if (schema.items) {
      for (Value& item : value.items()) fill(item, *schema.items);
    }
    if (!value.is_object()) return;
    add_missing(value, schema);
    value.for_each_member([&](std::string_view key, Value& member) {
      if (const Schema* member_schema = schema.member(key)) fill(member, *member_schema);
    });
  }

 private:
  void fill(Value& value, const Schema& schema) {
    if (is_misplaced_null(value, schema) && schema.default_value != nullptr) {
      value = copy_of(*schema.default_value, value.position);
    }
    walk(value, schema);
  }

  void add_missing(Value& object, const Schema& schema) {
    meter_.spend(schema.defaulted_properties.size());
    std::vector<Member> members;
    for (const Property* defaulted : schema.defaulted_properties) {
      const auto& [name, property] = *defaulted;
      if (object.find(name) != nullptr) continue;
      grow(name.size());
      members.push_back({std::string(name), copy_of(*property.default_value, object.position)});
    }
    if (members.empty()) return;
    // Sorting once is cheaper than inserting each into a wide object.
    object.filter_members([&](std::string_view key, Value& member) {
      members.push_back({std::string(key), std::move(member)});
      return false;
    });
    const Position position = object.position;
    object = Value::object(std::move(members));
    object.position = position;
  }

  /// A default was read from another file than the object, so it takes the position of what it fills in.
  Value copy_of(const Value& original, Position position) {
    Value copy = original;
    place(copy, position);
    return copy;
  }

  void place(Value& value, Position position) {
    value.position = position;
    grow(sizeof(Member) + value.text().size());
    for (Value& item : value.items()) place(item, position);
    value.for_each_member([&](std::string_view key, Value& member) {
      grow(key.size());
      place(member, position);
    });
  }

  void grow(std::size_t bytes) {
    meter_.spend(1 + bytes / 256);
    added_bytes_ += bytes;
    if (added_bytes_ > most_bytes_of_defaults) {
      throw LimitExceeded(fmt::format("the defaults add more than the limit of {} MiB to one object",
                                      most_bytes_of_defaults >> 20U));
    }
  }

  WorkMeter& meter_;
  std::size_t added_bytes_ = 0;
};

}  // namespace

void prune_resource(Value& resource, const Crd& crd, const Version& version, const OnDrop& on_drop) {
  if (crd.preserve_unknown_fields) return;
  static const Schema nothing;
  const Schema& schema = version.schema ? *version.schema : nothing;
  const Path root;
  prune(resource, schema, true, on_drop);
  discard_nulls_and_metadata(resource, schema, root, on_drop);
  if (Value* metadata = resource.find("metadata")) {
    discard_unknown_metadata(*metadata, root.key("metadata"), on_drop);
  }
}

void apply_defaults(Value& value, const Schema& schema, WorkMeter& meter) {
  Defaulter(meter).walk(value, schema);
}

void normalize_resource(Value& resource, const Crd& crd, const Version& version, WorkMeter& meter,
                        const OnDrop& on_drop) {
  prune_resource(resource, crd, version, on_drop);
  if (version.schema) apply_defaults(resource, *version.schema, meter);
}

}  // namespace crdgate
