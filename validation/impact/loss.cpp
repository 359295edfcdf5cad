#include "validation/impact/loss.hpp"

#include <algorithm>
#include <vector>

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
  if (place.old_schema != nullptr && can_hold_nothing(*place.old_schema)) return true;
  if (place.parent->before->members().size() == 1) return true;
  std::vector<Step> steps;
  for (const ValuePair* at = &place; at->parent != nullptr; at = at->parent) {
    steps.insert(steps.begin(), at->step);
    const Schema* above = at->parent->old_schema;
    if (above == nullptr) continue;
    const auto tests_it = [&](const CelRule& rule) { return RuleReads(rule).tests_presence_of(steps); };
    if (combinator_names(*above, steps) || std::ranges::any_of(above->cel_rules, tests_it)) return true;
  }
  return false;
}

}  // namespace

Loss loss_at(const ValuePair& place) {
  const Value& value = *place.before;
  const Schema* schema = place.old_schema;
  if (schema != nullptr && schema->default_value != nullptr && *schema->default_value == value) {
    return Loss::nothing;
  }
  if (!value.is_object()) {
    const bool is_empty = value.is_null() || (value.is_string() && value.text().empty()) ||
                          (value.is_array() && value.items().empty());
    return is_empty ? Loss::nothing : Loss::data;
  }
  const auto loses_data = [&](const Member& member) {
    return loss_at({.before = &member.value,
                    .old_schema = schema != nullptr ? schema->member(member.key) : nullptr,
                    .path = place.path,
                    .parent = &place,
                    .step = {Step::Kind::member, member.key}}) == Loss::data;
  };
  return std::ranges::any_of(value.members(), loses_data) || presence_has_meaning(place) ? Loss::data
                                                                                         : Loss::empty_object;
}

}  // namespace crdgate
