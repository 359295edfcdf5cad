#include "validation/objects/prune.hpp"

namespace crdgate {
namespace {

struct Pruner {
  /// `preserved` is true below an array that preserves unknown fields, which hands that on to its items.
  void walk(Value& value, const Schema* schema, const Path& path, bool is_resource, bool preserved) const {
    preserved = preserved || (schema != nullptr && schema->preserve_unknown_fields);
    if (schema == nullptr && preserved) return;
    static const Schema nothing;
    const Schema& node = schema != nullptr ? *schema : nothing;

    std::size_t index = 0;
    for (Value& item : value.items()) walk(item, node.items.get(), path.index(index++), false, preserved);

    value.filter_members([&](std::string_view key, Value& member) {
      if ((is_resource || node.embedded_resource) && is_resource_field(key)) return true;
      if (const Schema* declared = node.property(key)) {
        walk(member, declared, path.key(key), false, false);
      } else if (node.additional_properties || node.allows_additional.has_value()) {
        walk(member, node.additional_properties.get(), path.entry(key), false, false);
      } else if (!preserved) {
        if (on_drop) on_drop(path.entry(key), member);
        return false;
      }
      return true;
    });
  }

  const OnDrop& on_drop;
};

}  // namespace

void prune(Value& value, const Schema& schema, bool is_resource, const OnDrop& on_drop) {
  Pruner{on_drop}.walk(value, &schema, Path(), is_resource, false);
}

}  // namespace crdgate
