#include "cluster/migrate/field_sets.hpp"

#include <algorithm>

namespace crdgate {
namespace {

bool owns_itself(const Value& fields) {
  return fields.members().empty() || fields.find(".") != nullptr;
}

/// The API server keeps only the last of two entries that are alike in these. An applier has one entry for
/// all versions.
bool has_same_identity(const Value& a, const Value& b) {
  const auto is_alike = [&](const char* key) { return a[key].text() == b[key].text(); };
  return is_alike("manager") && is_alike("operation") && is_alike("subresource") &&
         (a["operation"].text() == "Apply" || is_alike("apiVersion"));
}

enum class Paths { shared, unshared };

/// The paths below `fields` that `other` has too, or those that it lacks. Null if there are none, as `other`
/// may be.
Value select_paths(Paths wanted, const Value& fields, const Value& other) {
  Value selected;
  for (const auto& [key, child] : fields.members()) {
    if (key == ".") continue;
    Value below = select_paths(wanted, child, other[key]);
    const bool is_shared = other.find(key) != nullptr && owns_itself(other[key]);
    if (owns_itself(child) && is_shared == (wanted == Paths::shared)) {
      Value& itself = below.is_null() ? below : below.set(".", {});
      itself = Value::object();
    }
    if (!below.is_null()) selected.set(key, std::move(below));
  }
  return selected;
}

}  // namespace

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

bool has_entry_of(const Value& metadata, std::string_view manager) {
  return std::ranges::any_of(metadata["managedFields"].items(),
                             [&](const Value& entry) { return entry["manager"].text() == manager; });
}

Value return_fields(const Value& entries, std::string_view borrower, const Value& earlier,
                    const Value& earliest) {
  Value returned = replace_entries(entries, borrower, {});
  for (const Value& loan : entries.items()) {
    if (loan["manager"].text() != borrower) continue;
    Value unclaimed = loan["fieldsV1"];
    for (const Value* owners : {&earlier, &earliest}) {
      const Value offered = unclaimed;
      for (Value owner : owners->items()) {
        Value claimed = select_paths(Paths::shared, offered, owner["fieldsV1"]);
        if (claimed.is_null() || owner["manager"].text() == borrower) continue;
        unclaimed = select_paths(Paths::unshared, unclaimed, claimed);
        owner.set("fieldsV1", std::move(claimed));
        add_entry(returned, std::move(owner));
      }
    }
  }
  return returned;
}

Value newly_applied_fields(const Value& entries, const Value& earlier) {
  Value all;
  for (const Value& entry : entries.items()) {
    if (entry["operation"].text() != "Apply") continue;
    const auto before = std::ranges::find_if(
        earlier.items(), [&](const Value& other) { return has_same_identity(entry, other); });
    Value gained = select_paths(Paths::unshared, entry["fieldsV1"],
                                before != earlier.items().end() ? (*before)["fieldsV1"] : Value());
    if (all.is_null()) {
      all = std::move(gained);
    } else if (!gained.is_null()) {
      unite(all, gained);
    }
  }
  return all;
}

Value newly_owned_fields(const Value& entry, const Value& earlier) {
  Value fields = entry["fieldsV1"];
  for (const Value& other : earlier.items())
    fields = select_paths(Paths::unshared, fields, other["fieldsV1"]);
  return fields;
}

Value replace_entries(const Value& entries, std::string_view manager, const Value& others) {
  Value replaced = Value::array();
  for (const Value* list : {&entries, &others}) {
    for (const Value& entry : list->items()) {
      if (entry["manager"].text() != manager) add_entry(replaced, entry);
    }
  }
  return replaced;
}

}  // namespace crdgate
