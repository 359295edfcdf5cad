#include "cluster/migrate/put_back.hpp"

#include <algorithm>
#include <functional>

#include "validation/document/json.hpp"
#include "validation/impact/loss.hpp"
#include "validation/model/path.hpp"

namespace crdgate {
namespace {

const Schema* schema_of_member(const Schema* object, std::string_view key) {
  return object != nullptr ? object->member(key) : nullptr;
}

const Schema* schema_of_items(const Schema* list) {
  return list != nullptr ? list->items.get() : nullptr;
}

Path path_of_member(const Path& object, const Schema* schema, std::string_view key) {
  return schema != nullptr && schema->property(key) != nullptr ? object.key(key) : object.entry(key);
}

void erase_fields(Value& value, const Schema* schema, const Path& path, const std::set<std::string>& fields) {
  for (Value& item : value.items()) erase_fields(item, schema_of_items(schema), path.index(0), fields);
  value.filter_members([&](std::string_view key, Value& member) {
    if (path.is_root() && is_resource_field(key)) return true;
    const Path member_path = path_of_member(path, schema, key);
    const std::string field = member_path.field();
    const auto covers = [&](const std::string& lost) { return is_within(field, lost); };
    const auto lies_below = [&](const std::string& lost) { return is_within(lost, field); };
    if (std::ranges::any_of(fields, covers)) return false;
    if (std::ranges::any_of(fields, lies_below))
      erase_fields(member, schema_of_member(schema, key), member_path, fields);
    return true;
  });
}

/// Whether it is an object with nothing in it but such objects. Many clients drop those.
bool is_hollow(const Value& value) {
  return value.is_object() && std::ranges::all_of(value.members(), is_hollow, &Member::value);
}

/// Whether `whole` has all of `part`, and perhaps more members.
bool is_part_of(const Value& part, const Value& whole) {
  if (part.is_array() && whole.is_array()) return std::ranges::equal(part.items(), whole.items(), is_part_of);
  if (!part.is_object() || !whole.is_object()) return part == whole;
  return std::ranges::all_of(part.members(), [&](const Member& member) {
    const Value* other = whole.find(member.key);
    return other != nullptr && is_part_of(member.value, *other);
  });
}

/// One place in the saved resource.
struct SavedPlace {
  SavedPlace member(std::string_view key) const {
    return {saved[key],
            remains != nullptr ? remains->find(key) : nullptr,
            schema_of_member(schema, key),
            schema_of_member(live_schema, key),
            path_of_member(path, schema, key),
            newly_applied[std::string("f:").append(key)]};
  }
  SavedPlace item(std::size_t index) const {
    Value keys = Value::object();
    if (schema != nullptr) {
      for (const std::string_view key : schema->list_map_keys) keys.set(key, saved.items()[index][key]);
    }
    return {saved.items()[index],    remains != nullptr ? &remains->items()[index] : nullptr,
            schema_of_items(schema), schema_of_items(live_schema),
            path.index(index),       newly_applied["k:" + to_json(keys)]};
  }
  bool is_unharmed() const { return remains != nullptr && *remains == saved; }
  /// Whether only a default has put the value here.
  bool is_default(const Value& value) const {
    return newly_applied.is_null() &&
           std::ranges::any_of(std::array{schema, live_schema}, [&](const Schema* one) {
             return one != nullptr && one->default_value != nullptr && *one->default_value == value;
           });
  }

  const Value& saved;
  /// Null if nothing is known to remain.
  const Value* remains;
  const Schema* schema;
  const Schema* live_schema;
  Path path;
  const Value& newly_applied;
};

/// Finds the live item of each saved one.
class ItemPairing {
 public:
  ItemPairing(const SavedPlace& list, std::span<Value> live)
      : list_(list), partners_(list.saved.items().size()) {
    for (Value& item : live) unpaired_.push_back(&item);
    if (has_keys()) {
      pair_by([&](const SavedPlace& item, const Value& other) {
        return std::ranges::all_of(list.schema->list_map_keys,
                                   [&](std::string_view key) { return item.saved[key] == other[key]; });
      });
      return;
    }
    pair_by([](const SavedPlace& item, const Value& other) { return item.saved == other; });
    pair_by([](const SavedPlace& item, const Value& other) {
      return item.remains != nullptr && *item.remains == other;
    });
    pair_by([](const SavedPlace& item, const Value& other) {
      if (item.remains == nullptr) return is_part_of(other, item.saved);
      return !is_hollow(*item.remains) && is_part_of(*item.remains, other);
    });
    pair_by([](const SavedPlace& item, const Value& other) {
      return item.saved["name"].is_string() && item.saved["name"] == other["name"];
    });
  }

  /// Whether it is a list-map, whose keys the update has left alone.
  bool has_keys() const {
    if (list_.schema == nullptr || list_.schema->list_type != "map") return false;
    if (list_.remains == nullptr) return true;
    return std::ranges::all_of(list_.schema->list_map_keys, [&](std::string_view key) {
      const auto key_of = [&](const Value& item) -> const Value& { return item[key]; };
      return std::ranges::equal(list_.saved.items(), list_.remains->items(), {}, key_of, key_of);
    });
  }

  /// Null if there is none.
  Value* partner_of(std::size_t index) const { return partners_[index]; }
  const std::vector<Value*>& unpaired() const { return unpaired_; }

 private:
  /// Items that are alike are paired in their order, but only if none of them has come or gone.
  void pair_by(const std::function<bool(const SavedPlace&, const Value&)>& matches) {
    for (std::size_t i = 0; i < partners_.size(); ++i) {
      if (partners_[i] != nullptr) continue;
      const auto is_candidate = [&](const Value* live) { return matches(list_.item(i), *live); };
      const auto first = std::ranges::find_if(unpaired_, is_candidate);
      if (first == unpaired_.end()) continue;
      std::vector<std::size_t> rivals;
      for (std::size_t j = 0; j < partners_.size(); ++j) {
        if (partners_[j] == nullptr && matches(list_.item(j), **first)) rivals.push_back(j);
      }
      if (rivals.front() != i || std::ssize(rivals) != std::ranges::count_if(unpaired_, is_candidate))
        continue;
      partners_[i] = *first;
      unpaired_.erase(first);
    }
  }

  const SavedPlace& list_;
  std::vector<Value*> partners_;
  std::vector<Value*> unpaired_;
};

class Merge {
 public:
  explicit Merge(PutBack& result) : result_(result) {}

  void into_member(const SavedPlace& object, std::string_view key, Value& live_object) {
    const SavedPlace place = object.member(key);
    if (place.is_unharmed()) return;
    if (Value* live = live_object.find(key)) return into(place, *live);
    if (place.remains == nullptr || is_hollow(*place.remains)) {
      restore(place, live_object.set(key, {}));
    } else {
      result_.superseded.push_back(place.path.str());
    }
  }

 private:
  void into(const SavedPlace& place, Value& live) {
    if (live == place.saved || place.is_unharmed()) return;
    const bool is_as_left = place.remains != nullptr ? live == *place.remains : place.is_default(live);
    const bool keeps_items =
        place.remains == nullptr || place.remains->items().size() == place.saved.items().size();
    if (live.is_object() && place.saved.is_object()) {
      // The members of a default were not chosen by anyone either.
      if (is_as_left && place.remains == nullptr) return restore(place, live);
      // What a conversion has added to a label selector has changed it.
      if (is_as_left && place.schema != nullptr && is_label_selector(*place.schema))
        return restore(place, live);
      for (const Member& member : place.saved.members()) into_member(place, member.key, live);
    } else if (is_as_left) {
      restore(place, live);
    } else if (live.is_array() && place.saved.is_array() && keeps_items) {
      into_list(place, live);
    } else {
      result_.superseded.push_back(place.path.str());
    }
  }

  void into_list(const SavedPlace& list, Value& live) {
    const ItemPairing pairing(list, live.items());
    for (std::size_t i = 0; i < list.saved.items().size(); ++i) {
      const SavedPlace item = list.item(i);
      if (item.is_unharmed()) continue;
      if (Value* partner = pairing.partner_of(i)) {
        into(item, *partner);
        continue;
      }
      const auto lacks_its_values = [&](const Value* other) {
        PutBack trial{*other};
        Merge(trial).into(item, trial.object);
        return !trial.restored.empty();
      };
      const bool may_be_there = !pairing.has_keys() && !pairing.unpaired().empty() &&
                                std::ranges::all_of(pairing.unpaired(), lacks_its_values);
      (may_be_there ? result_.unplaced : result_.superseded).push_back(item.path.str());
    }
  }

  void restore(const SavedPlace& place, Value& live) {
    live = place.saved;
    result_.restored.push_back(place.path.str());
  }

  PutBack& result_;
};

}  // namespace

Value without_fields(Value resource, const Schema* schema, const std::set<std::string>& fields) {
  erase_fields(resource, schema, Path(), fields);
  return resource;
}

PutBack put_back(const Revisions& revisions) {
  PutBack result{revisions.live};
  Merge merge(result);
  const SavedPlace root{
      revisions.saved,        revisions.remains, revisions.saved_schema, revisions.live_schema, {},
      revisions.newly_applied};
  for (const Member& member : root.saved.members()) {
    if (!is_resource_field(member.key)) merge.into_member(root, member.key, result.object);
  }
  // No schema can take a label or an annotation, so only a conversion that is seen to do so counts.
  const SavedPlace metadata{root.saved["metadata"],    root.member("metadata").remains, nullptr, nullptr,
                            root.path.key("metadata"), root.newly_applied["f:metadata"]};
  Value* live_metadata = result.object.find("metadata");
  for (const char* key : {"labels", "annotations"}) {
    if (metadata.remains != nullptr && live_metadata != nullptr && !metadata.saved[key].members().empty())
      merge.into_member(metadata, key, *live_metadata);
  }
  return result;
}

}  // namespace crdgate
