#include "validation/examples/trial.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "validation/changes/catalogue.hpp"
#include "validation/impact/convert.hpp"
#include "validation/impact/lost_values.hpp"
#include "validation/objects/cel_validation.hpp"
#include "validation/objects/write.hpp"
#include "validation/proofs/cel_case_analysis.hpp"

namespace crdgate::examples {
namespace {

const Version* version_for_clients_of(const Version& old_version, const Crd& crd) {
  const Version* same = crd.version(old_version.name);
  if (same != nullptr && same->served) return same;
  const auto first = std::ranges::find_if(crd.versions, &Version::served);
  return first != crd.versions.end() && !crd.conversion.by_webhook() ? &*first : nullptr;
}

/// A rule that is new has a change of its own, which its refusals are charged to.
std::vector<const CelRule*> transition_rules_of(const Target& target, WorkMeter& meter) {
  std::vector<const CelRule*> rules;
  if (target.pair == nullptr || target.change.risk != Risk::refuses_values) return rules;
  for (const cel::ParsedRule& parsed : cel::parse_rules(target.change.cel_rules, meter)) {
    const auto is_its_own = [&](const Change& other) {
      return other.rule == &changes::cel_rule_changed && other.cel_rules.front() == parsed.rule;
    };
    if (parsed.is_transition_rule() &&
        (is_its_own(target.change) || std::ranges::none_of(target.pair->diff.changes, is_its_own))) {
      rules.push_back(parsed.rule);
    }
  }
  return rules;
}

bool overlap(std::string_view path, std::string_view other) {
  return is_within(path, other) || is_within(other, path);
}

}  // namespace

Trial::Trial(const Target& target, OldVersion& old_version, Validator& validator)
    : target_(target),
      old_(old_version),
      validator_(validator),
      way_(way_of(target.change.steps())),
      later_(version_for_clients_of(old_version.version(), *target.plan.proposed)) {
  if (later_ != nullptr && later_->name == old_version.version().name)
    transition_rules_ = transition_rules_of(target, validator.meter());
}

/// As Path::str() writes it.
std::optional<std::string> Trial::place_of_harm(const Value& object) {
  const auto& [plan, change, pair, simulator] = target_;
  WorkMeter& meter = validator_.meter();
  if (later_ == nullptr) return std::nullopt;
  std::optional<Value> before = convert(object, *plan.stored, old_.version(), meter);
  if (pair != nullptr && pair->before != &old_.version())
    before = convert(std::move(*before), *plan.stored, *pair->before, meter);
  if (!before) return std::nullopt;
  if (pair != nullptr) {
    const auto id = static_cast<std::size_t>(&change - pair->diff.changes.data());
    const Harms harms = simulator->simulate(*before, {HarmLevel::serious, HarmLevel::serious});
    const auto harm = harms.find(id);
    if (harm != harms.end() && harm->second.level > HarmLevel::doubtful) return harm->second.path;
    // A manifest that leaves the field out is refused, although the object that it stored is not.
    const auto is_this_one = [&](const Change& other) { return &other == &target_.change; };
    if (change.former_default != nullptr &&
        !simulator->harmful_if_default_is_not_stored(*before, harms, is_this_one).empty()) {
      return ".";
    }
  }
  // The old default filled the field in, so only a manifest can lack it.
  const auto lacks_it = [&](const Value* holder) {
    return holder->is_object() && holder->find(target_.change.subject) == nullptr;
  };
  if (change.constraint == Constraint(Keyword::required) && later_->name == old_.version().name &&
      change.version == later_->name && !is_within(change.field, ".status") &&
      std::ranges::any_of(values_at(object, WayView(way_).first(way_.size() - 1)), lacks_it)) {
    return ".";
  }
  // Where all that can be pruned is a null or an empty object, that is the example.
  const Version* after = plan.proposed->version(change.version);
  const bool can_prune = change.alteration == Alteration::removes && change.former_default == nullptr;
  const auto pruned = can_prune ? convert(std::move(*before), *plan.proposed, *after, meter) : std::nullopt;
  return pruned && is_pruned(object, *pruned) ? std::optional<std::string>(change.field) : std::nullopt;
}

bool Trial::is_pruned(const Value& before, const Value& after) const {
  return values_at(before, way_).size() > values_at(after, way_).size();
}

std::optional<Value> Trial::read_after_update(Value stored) {
  const Crd& old_crd = *target_.plan.stored;
  const Crd& new_crd = *target_.plan.proposed;
  const Version* old_storage = old_crd.storage_version();
  const bool is_converted = old_crd.conversion.by_webhook() || new_crd.conversion.by_webhook();
  const Version* stored_at =
      is_converted || old_storage == nullptr ? nullptr : new_crd.version(old_storage->name);
  if (stored_at != nullptr)
    stored = convert(std::move(stored), new_crd, *stored_at, validator_.meter()).value();
  return convert(std::move(stored), new_crd, *later_, validator_.meter());
}

bool Trial::concerns(const Violations& violations, const std::string& place) const {
  const Change& change = target_.change;
  // Where another change keeps the server from running any rule, the rule is still false of the object.
  const bool may_be_hidden = change.rule == &changes::cel_rule_changed && !is_within(place, ".status");
  return std::ranges::any_of(violations, [&](const Violation& violation) {
    return overlap(violation.path, place) || (may_be_hidden && stops_cel_rules(violation));
  });
}

std::optional<ExampleObject::Effect> Trial::confirm(const Value& object) {
  using Effect = ExampleObject::Effect;
  const std::optional<std::string> place = place_of_harm(object);
  const std::optional<Value> stored = place ? old_.store(object) : std::nullopt;
  const std::optional<Value> read = stored ? read_after_update(*stored) : std::nullopt;
  if (!read) return std::nullopt;
  const Crd& crd = *target_.plan.proposed;

  Value labelled = *read;
  labelled.find("metadata")->set("labels", Value::object({{"example", "label"}}));
  const WriteResult update =
      write_object({WriteKind::update, crd, *later_, std::move(labelled), &*read}, validator_);
  const Value& kept = update.stored ? *update.stored : *read;
  const auto is_there = [&](const LostValue& lost) { return overlap(lost.path, *place); };
  const bool can_drop =
      target_.change.alteration == Alteration::removes || target_.change.alteration == Alteration::rewrites;
  if (can_drop && target_.change.former_default == nullptr &&
      (is_pruned(object, kept) ||
       std::ranges::any_of(lost_values(object, kept, old_.version().schema.get()), is_there))) {
    return Effect::pruned;
  }
  const Value& manifest = later_->name == old_.version().name ? object : *read;
  if (concerns(write_object({WriteKind::create, crd, *later_, manifest}, validator_).violations, *place))
    return Effect::refused;
  return concerns(update.violations, *place) ? std::optional(Effect::frozen) : std::nullopt;
}

bool Trial::refuses_edit(const Value& stored, const Value& edited) {
  const WriteResult result =
      write_object({WriteKind::update, *target_.plan.proposed, *later_, edited, &stored}, validator_);
  return std::ranges::any_of(result.violations, [&](const Violation& violation) {
    return std::ranges::count(transition_rules_, violation.rule) > 0;
  });
}

bool Trial::confirms_edit(const Value& object, const Value& edited) {
  const std::optional<Value> stored = old_.store(object);
  return stored && object["metadata"] == edited["metadata"] && refuses_edit(*stored, edited) &&
         old_.allows_edit(*stored, edited);
}

}  // namespace crdgate::examples
