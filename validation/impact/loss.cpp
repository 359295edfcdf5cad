#include "validation/impact/loss.hpp"

#include <algorithm>
#include <vector>

#include "validation/model/deprecation.hpp"
#include "validation/proofs/cel_reads.hpp"
#include "validation/proofs/visibility.hpp"

namespace crdgate {
namespace {

bool can_hold_nothing(const Schema& schema) {
  return schema.properties.empty() && !schema.additional_properties && !schema.preserve_unknown_fields &&
         !schema.allows_additional.value_or(false) && !schema.embedded_resource;
}

/// Whether an empty object means something by being there, as `selfSigned: {}` does.
bool presence_has_meaning(const ValuePair& place) {
  if (place.old_schema != nullptr &&
      (can_hold_nothing(*place.old_schema) || is_label_selector(*place.old_schema)))
    return true;
  if (place.parent->before->members().size() == 1) return true;
  std::vector<Step> steps;
  for (const ValuePair* at = &place; at->parent != nullptr; at = at->parent) {
    steps.insert(steps.begin(), at->step);
    const Schema* above = at->parent->old_schema;
    if (above == nullptr) continue;
    const auto tests_it = [&](const CelRule& rule) { return CelReads(rule).tests_presence_of(steps); };
    if (combinator_names(*above, steps) || std::ranges::any_of(above->cel_rules, tests_it)) return true;
  }
  return false;
}

/// Whether the user chose this key, as in a map or a preserved subtree. `nodeSelector: {infra: ""}` says all
/// that it says by its key.
bool is_chosen_key(const ValuePair& place) {
  if (place.parent == nullptr || place.step.kind == Step::Kind::items) return false;
  const Schema* holder = place.parent->old_schema;
  const bool is_in_resource =
      place.parent->parent == nullptr || (holder != nullptr && holder->embedded_resource);
  if (is_in_resource && is_resource_field(place.step.name)) return false;
  return holder == nullptr || holder->property(place.step.name) == nullptr;
}

bool is_deprecated_status(const ValuePair& place) {
  if (place.parent == nullptr) return false;
  const ValuePair* top = &place;
  while (top->parent->parent != nullptr) top = top->parent;
  if (top->step.name != "status") return false;
  for (const ValuePair* at = &place; at->parent != nullptr; at = at->parent) {
    const std::string_view name = is_chosen_key(*at) ? std::string_view() : at->step.name;
    if (at->old_schema != nullptr && !deprecation_notice(*at->old_schema, name).empty()) return true;
  }
  return false;
}

Loss loss_of_part(const ValuePair& whole, const Value& part, const Schema* schema, Step step) {
  return loss_at({.before = &part, .old_schema = schema, .path = whole.path, .parent = &whole, .step = step});
}

Loss loss_of_object(const ValuePair& place) {
  Loss worst = Loss::nothing;
  for (const auto& [key, member] : place.before->members()) {
    const Schema* schema = place.old_schema != nullptr ? place.old_schema->member(key) : nullptr;
    worst = std::max(worst, loss_of_part(place, member, schema, {Step::Kind::member, key}));
    if (worst == Loss::data) break;
  }
  if (worst > Loss::empty_object) return worst;
  return presence_has_meaning(place) ? Loss::data : Loss::empty_object;
}

/// An item is data by being there, even an empty one.
Loss loss_of_list(const ValuePair& place) {
  if (place.before->items().empty()) return Loss::nothing;
  const Schema* schema = place.old_schema != nullptr ? place.old_schema->items.get() : nullptr;
  const auto is_deprecated = [&](const Value& item) {
    return loss_of_part(place, item, schema, {Step::Kind::items}) == Loss::deprecated_status;
  };
  return std::ranges::all_of(place.before->items(), is_deprecated) ? Loss::deprecated_status : Loss::data;
}

/// What is lost, before asking whether this field itself is deprecated.
Loss loss_of_value(const ValuePair& place) {
  if (is_chosen_key(place)) return Loss::data;
  const Value& value = *place.before;
  const Value* old_default = place.old_schema != nullptr ? place.old_schema->default_value : nullptr;
  if (old_default != nullptr && *old_default == value) return Loss::nothing;
  if (value.is_object()) return loss_of_object(place);
  if (value.is_array()) return loss_of_list(place);
  return value.is_null() || (value.is_string() && value.text().empty()) ? Loss::nothing : Loss::data;
}

}  // namespace

HarmLevel level_of(Loss loss) {
  switch (loss) {
    case Loss::nothing: return HarmLevel::none;
    case Loss::empty_object: return HarmLevel::doubtful;
    case Loss::deprecated_status: return HarmLevel::minor;
    case Loss::data: break;
  }
  return HarmLevel::serious;
}

Loss loss_at(const ValuePair& place) {
  const Loss loss = loss_of_value(place);
  return loss == Loss::data ? loss_by_change_at(place) : loss;
}

Loss loss_by_filling_null_at(const ValuePair& place) {
  const bool had_default = place.old_schema != nullptr && place.old_schema->default_value != nullptr;
  return had_default || place.step.kind == Step::Kind::items ? loss_by_change_at(place) : loss_at(place);
}

bool is_label_selector(const Schema& schema) {
  return schema.property("matchLabels") != nullptr || schema.property("matchExpressions") != nullptr;
}

bool narrows_selector(const ValuePair& place) {
  const auto requirements = [](const Value& selector) {
    return selector["matchLabels"].members().size() + selector["matchExpressions"].items().size();
  };
  return place.old_schema != nullptr && is_label_selector(*place.old_schema) &&
         requirements(*place.after) > requirements(*place.before);
}

Loss loss_by_change_at(const ValuePair& place) {
  return is_deprecated_status(place) ? Loss::deprecated_status : Loss::data;
}

}  // namespace crdgate
