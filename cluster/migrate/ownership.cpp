#include "cluster/migrate/ownership.hpp"

#include <algorithm>
#include <span>

#include "validation/document/json.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/model/path.hpp"

namespace crdgate {
namespace {

// An entry's `fieldsV1` is a tree of the paths that it owns. A field's key is `f:NAME`. A node with no
// members owns its path, and a node with members does so only if `.` is among them.

using Keys = std::vector<std::string>;

bool owns_itself(const Value& fields) {
  return fields.members().empty() || fields.find(".") != nullptr;
}

void unite(Value& fields, const Value& more) {
  const bool owns = owns_itself(fields) || owns_itself(more);
  for (const auto& [key, child] : more.members()) {
    if (Value* own = fields.find(key)) {
      unite(*own, child);
    } else {
      fields.set(key, child);
    }
  }
  if (owns && !fields.members().empty()) fields.set(".", Value::object());
}

Value fields_at(std::span<const std::string> keys, const Value& fields) {
  return keys.empty() ? fields : Value::object({{"f:" + keys.front(), fields_at(keys.subspan(1), fields)}});
}

struct Place {
  Keys keys;
  const Value* value;
};

/// The fields of `object` that `other` lacks, at any depth outside lists.
void collect_extra(const Value& object, const Value& other, Keys& keys, std::vector<Place>& extra) {
  for (const auto& [key, value] : object.members()) {
    keys.push_back(key);
    if (other.find(key) == nullptr) extra.push_back({keys, &value});
    collect_extra(value, other[key], keys, extra);
    keys.pop_back();
  }
}

/// Rewrites the paths of one entry from how one version shows an object to how another does.
class PathConversion {
 public:
  PathConversion(const Value& before, const Value& after) : before_(before), after_(after) {
    Keys keys;
    collect_extra(after, before, keys, added_);
    collect_extra(before, after, keys, removed_);
  }

  Value convert(const Value& fields, std::vector<std::string>& unmatched) {
    Value converted = fields;
    convert_below(converted, before_, after_, Path(), unmatched);
    for (const Value& moved : std::exchange(moved_, {})) unite(converted, moved);
    converted.erase(".");
    return converted;
  }

 private:
  /// Takes out of `fields` what moves elsewhere.
  void convert_below(Value& fields, const Value& before, const Value& after, const Path& path,
                     std::vector<std::string>& unmatched) {
    fields.filter_members([&](std::string_view key, Value& child) {
      if (!key.starts_with("f:")) return true;
      const std::string_view name = key.substr(2);
      const Value* was = before.find(name);
      const Value* is = after.find(name);
      const bool is_metadata = path.is_root() && name == "metadata";
      if (was == nullptr || is_metadata || (is != nullptr && *is == *was)) return true;
      if (const Place* counterpart = is == nullptr ? counterpart_of(*was) : nullptr) {
        moved_.push_back(fields_at(counterpart->keys, child));
        return false;
      }
      if (was->is_object() && !child.members().empty()) {
        convert_below(child, *was, after[name], path.key(name), unmatched);
        return !child.members().empty();
      }
      // A field that is owned whole may have another value. The items of a list may have other keys or
      // fields.
      if (is == nullptr || !child.members().empty()) unmatched.push_back(path.key(name).str());
      return true;
    });
    if (fields.members().size() == 1 && fields.find(".") != nullptr && !after.is_object()) fields.erase(".");
  }

  const Place* counterpart_of(const Value& value) const {
    const auto holds_it = [&](const Place& place) { return *place.value == value; };
    const bool is_certain =
        std::ranges::count_if(added_, holds_it) == 1 && std::ranges::count_if(removed_, holds_it) == 1;
    return is_certain ? &*std::ranges::find_if(added_, holds_it) : nullptr;
  }

  const Value& before_;
  const Value& after_;
  std::vector<Place> added_;
  std::vector<Place> removed_;
  std::vector<Value> moved_;
};

/// The API server keeps only the last of two entries that are alike in these.
bool has_same_identity(const Value& a, const Value& b) {
  return std::ranges::all_of(std::array{"manager", "operation", "subresource", "apiVersion"},
                             [&](const char* key) { return a[key].text() == b[key].text(); });
}

void add_entry(Value& entries, Value entry) {
  const auto same = std::ranges::find_if(entries.items(),
                                         [&](const Value& other) { return has_same_identity(entry, other); });
  if (same == entries.items().end()) {
    entries.push(std::move(entry));
    return;
  }
  Value fields = (*same)["fieldsV1"];
  unite(fields, entry["fieldsV1"]);
  fields.erase(".");
  same->set("fieldsV1", std::move(fields));
  if (entry["time"].text() > (*same)["time"].text()) same->set("time", entry["time"]);
}

}  // namespace

MovedOwnership move_ownership(const Value& object, const Crd& crd, const std::set<std::string>& retired,
                              const std::function<const Value*(std::string_view version)>& object_at) {
  const Value& metadata = object["metadata"];
  const auto is_retired = [&](const Value& holder) {
    return retired.contains(std::string(version_of(holder["apiVersion"])));
  };
  MovedOwnership moved;
  Value entries = Value::array();
  for (Value entry : metadata["managedFields"].items()) {
    if (const Value* before = is_retired(entry) ? object_at(version_of(entry["apiVersion"])) : nullptr) {
      std::vector<std::string> unmatched;
      entry.set("fieldsV1", PathConversion(*before, object).convert(entry["fieldsV1"], unmatched));
      for (std::string& path : unmatched) {
        moved.unmatched.push_back(
            {std::string(entry["manager"].text()), entry["operation"].text() == "Apply", std::move(path)});
      }
    }
    if (is_retired(entry)) entry.set("apiVersion", object["apiVersion"]);
    add_entry(entries, std::move(entry));
  }
  if (std::ranges::any_of(metadata["managedFields"].items(), is_retired)) {
    moved.metadata.set("managedFields", std::move(entries));
  }
  if (Value manifest = last_applied_manifest(metadata, crd); is_retired(manifest)) {
    manifest.set("apiVersion", object["apiVersion"]);
    moved.metadata.set("annotations", {}).set(last_applied_annotation, to_json(manifest) + "\n");
  }
  return moved;
}

}  // namespace crdgate
