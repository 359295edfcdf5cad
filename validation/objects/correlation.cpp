#include "validation/objects/correlation.hpp"

#include <algorithm>

#include "validation/document/json.hpp"

namespace crdgate {
namespace {

bool equal_for_ratcheting(const Value& value, const Value* old, const Schema* schema, WorkMeter& meter) {
  meter.spend();
  if (old == nullptr || schema == nullptr || value.kind() != old->kind()) return false;
  if (value.is_object()) {
    return value.members().size() == old->members().size() &&
           std::ranges::all_of(value.members(), [&](const Member& one) {
             return equal_for_ratcheting(one.value, old->find(one.key), schema->member(one.key), meter);
           });
  }
  if (!value.is_array() || schema->list_type != "map") return &value == old || value == *old;
  const OldItems old_items(old, *schema, meter);
  return value.items().size() == old->items().size() &&
         std::ranges::all_of(value.items(), [&](const Value& item) {
           return equal_for_ratcheting(item, old_items.find(item), schema->items.get(), meter);
         });
}

}  // namespace

OldItems::OldItems(const Value* list, const Schema& schema, WorkMeter& meter) : schema_(schema) {
  if (list == nullptr || schema.list_type != "map" || schema.list_map_keys.empty()) return;
  meter.spend(4 * list->items().size());
  for (const Value& item : list->items()) {
    if (auto key = key_of(item)) items_.try_emplace(std::move(*key), &item);
  }
}

const Value* OldItems::find(const Value& item) const {
  const auto key = items_.empty() ? std::nullopt : key_of(item);
  const auto found = key ? items_.find(*key) : items_.end();
  return found != items_.end() ? found->second : nullptr;
}

std::optional<std::string> OldItems::key_of(const Value& item) const {
  std::string key;
  for (const std::string_view name : schema_.list_map_keys) {
    const Value& part = item[name];
    if (part.is_null() || part.is_array() || part.is_object()) return std::nullopt;
    key.append(to_json(part)).push_back(',');
  }
  return key;
}

const Value* Correlation::old(WorkMeter& meter) {
  if (old_) return *old_;
  const Value* above = parent_->old(meter);
  if (above == nullptr) return old_.emplace(nullptr);
  if (!parent_->value_.is_array()) return old_.emplace(above->find(key_));
  if (!parent_->old_items_) parent_->old_items_ = std::make_unique<OldItems>(above, parent_->schema_, meter);
  return old_.emplace(parent_->old_items_->find(value_));
}

bool Correlation::is_unchanged(WorkMeter& meter) {
  if (is_unchanged_) return *is_unchanged_;
  // Ratcheting cannot tell whether `apiVersion` or `kind` has changed, since a conversion sets them.
  const bool is_type_meta =
      parent_ != nullptr && parent_->parent_ == nullptr && (key_ == "apiVersion" || key_ == "kind");
  if (parent_ != nullptr && (is_type_meta || old(meter) == nullptr))
    return is_unchanged_.emplace(parent_->is_unchanged(meter));
  return is_unchanged_.emplace(equal_for_ratcheting(value_, old(meter), &schema_, meter));
}

}  // namespace crdgate
