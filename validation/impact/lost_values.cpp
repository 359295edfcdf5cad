#include "validation/impact/lost_values.hpp"

#include <map>
#include <utility>

#include "validation/document/json.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {
namespace {

/// The part of ObjectMeta that clients write.
const Schema& client_metadata_schema() {
  static const Value document = parse_json(R"({"properties": {
    "annotations": {"additionalProperties": {"type": "string"}},
    "finalizers": {"x-kubernetes-list-type": "set"},
    "labels": {"additionalProperties": {"type": "string"}},
    "ownerReferences": {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["uid"]}}})");
  static const Schema schema = read_schema(document);
  return schema;
}

/// Storing an object turns 2.0 into 2. A long double holds every integer exactly, and a double does not.
bool is_same_scalar(const Value& a, const Value& b) {
  const auto exactly = [](const Value& number) {
    return number.is_integer() ? static_cast<long double>(number.integer())
                               : static_cast<long double>(number.number());
  };
  return a.is_number() && b.is_number() ? exactly(a) == exactly(b) : a == b;
}

/// What tells an item of a list-map or a set from the other items.
std::string identity_of_item(const Value& item, const Schema& list) {
  if (list.list_type == "set") return to_json(item);
  Value keys = Value::array();
  for (const std::string_view key : list.list_map_keys) keys.push(item[key]);
  return to_json(keys);
}

class LossSearch {
 public:
  std::vector<LostValue> in_resource(const ValuePair& root) && {
    for (const auto& [key, value] : root.before->members()) {
      if (!is_resource_field(key)) compare_member(root, key, value);
    }
    const Schema& schema = client_metadata_schema();
    const Path path = root.path.key("metadata");
    const ValuePair metadata{
        &(*root.before)["metadata"],     &(*root.after)["metadata"], &schema, &schema, path, &root,
        {Step::Kind::member, "metadata"}};
    for (const auto& [key, value] : metadata.before->members()) {
      if (is_client_metadata(key)) compare_member(metadata, key, value);
    }
    return std::move(found_);
  }

 private:
  void compare(const ValuePair& place) {
    const Value& before = *place.before;
    const bool is_item = place.step.kind == Step::Kind::items;
    if (place.after != nullptr && before.is_null() && !place.after->is_null()) {
      record(place, loss_by_filling_null_at(place));
    } else if (place.after == nullptr || before.is_null() != place.after->is_null()) {
      record(place, is_item ? loss_by_change_at(place) : loss_at(place));
    } else if (before.is_object() && place.after->is_object()) {
      if (narrows_selector(place)) return record(place, loss_by_change_at(place));
      for (const auto& [key, value] : before.members()) compare_member(place, key, value);
    } else if (before.is_array() && place.after->is_array()) {
      compare_lists(place);
    } else if (!is_same_scalar(before, *place.after)) {
      record(place, loss_by_change_at(place));
    }
  }

  void compare_member(const ValuePair& object, std::string_view key, const Value& before) {
    const Schema* schema = object.old_schema != nullptr ? object.old_schema->member(key) : nullptr;
    const bool is_declared = object.old_schema != nullptr && object.old_schema->property(key) != nullptr;
    compare({&before,
             object.after->find(key),
             schema,
             schema,
             is_declared ? object.path.key(key) : object.path.entry(key),
             &object,
             {Step::Kind::member, key}});
  }

  void compare_lists(const ValuePair& list) {
    const std::span<const Value> before = list.before->items();
    const std::span<const Value> after = list.after->items();
    const Schema* schema = list.old_schema;
    if (schema == nullptr || (schema->list_type != "map" && schema->list_type != "set")) {
      if (before.size() != after.size()) return record(list, loss_by_change_at(list));
      for (std::size_t i = 0; i < before.size(); ++i) compare_item(list, i, &after[i]);
      return;
    }
    // A stored list can repeat a key. The repeats are then paired in their order.
    std::multimap<std::string, const Value*> unpaired;
    for (const Value& item : after) unpaired.emplace(identity_of_item(item, *schema), &item);
    for (std::size_t i = 0; i < before.size(); ++i) {
      const auto [first, last] = unpaired.equal_range(identity_of_item(before[i], *schema));
      compare_item(list, i, first != last ? unpaired.extract(first).mapped() : nullptr);
    }
  }

  void compare_item(const ValuePair& list, std::size_t index, const Value* after) {
    const Schema* schema = list.old_schema != nullptr ? list.old_schema->items.get() : nullptr;
    compare({&list.before->items()[index],
             after,
             schema,
             schema,
             list.path.index(index),
             &list,
             {Step::Kind::items}});
  }

  void record(const ValuePair& place, Loss loss) {
    const bool is_changed = place.after != nullptr && !place.after->is_null();
    if (loss != Loss::nothing) found_.push_back({place.path.str(), loss, is_changed, place.path.field()});
  }

  std::vector<LostValue> found_;
};

}  // namespace

bool is_client_metadata(std::string_view key) {
  return client_metadata_schema().property(key) != nullptr;
}

std::vector<LostValue> lost_values(const Value& before, const Value& after, const Schema* schema) {
  const Path root;
  return LossSearch().in_resource({&before, &after, schema, schema, root, nullptr, {}});
}

}  // namespace crdgate
