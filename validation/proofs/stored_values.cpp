#include "validation/proofs/stored_values.hpp"

#include <algorithm>

namespace crdgate {
namespace {

/// By `required`, by a branch of `allOf`, or by every branch of an `anyOf` or a `oneOf`.
bool always_requires(const Schema& schema, std::string_view name, WorkMeter& meter) {
  meter.spend();
  const auto by_branch = [&](const Schema& branch) { return always_requires(branch, name, meter); };
  const auto by_all = [&](const std::vector<Schema>& branches) {
    return !branches.empty() && std::ranges::all_of(branches, by_branch);
  };
  const Combinators& combinators = *schema.combinators;
  return schema.is_required(name) || std::ranges::any_of(combinators.all_of, by_branch) ||
         by_all(combinators.any_of) || by_all(combinators.one_of);
}

}  // namespace

StoredValues StoredValues::before_combinators(const PruningView& view, WorkMeter& meter) {
  const Schema& own = view.schema();
  meter.spend(1 + own.required.size() + own.defaulted_properties.size());
  StoredValues values(view);
  Facts& known = values.facts_.emplace(Facts{.met = {&own}, .is_a_case = true});
  known.required.insert(own.required.begin(), own.required.end());
  for (const Property* property : own.defaulted_properties) known.required.insert(property->name);
  return values;
}

const StoredValues::Facts& StoredValues::facts(WorkMeter& meter) const {
  if (facts_) return *facts_;
  const Schema& own = view_.schema();
  std::vector<const Schema*> direct{&own};
  if (parent_ != nullptr && step_.kind == Step::Kind::member) {
    const auto [first, last] = parent_->facts(meter).members.equal_range(step_.name);
    for (auto entry = first; entry != last; ++entry) direct.push_back(entry->second);
  } else if (parent_ != nullptr && step_.kind == Step::Kind::items) {
    for (const Schema* list : parent_->facts(meter).met) {
      meter.spend();
      if (list->items && list->items.get() != &own) direct.push_back(list->items.get());
    }
  }
  Facts found;
  // No enum takes a null, even one that lists it.
  found.may_be_null = (own.nullable || (own.type.empty() && !own.int_or_string)) &&
                      std::ranges::all_of(direct, [](const Schema* s) { return s->enumeration.empty(); });
  for (const Schema* schema : direct) add(*schema, found, meter);
  return facts_.emplace(std::move(found));
}

void StoredValues::add(const Schema& met, Facts& facts, WorkMeter& meter) const {
  meter.spend(1 + met.required.size());
  facts.met.push_back(&met);
  facts.required.insert(met.required.begin(), met.required.end());
  if (&met != &view_.schema()) {
    meter.spend(met.properties.size());
    for (const Property& property : met.properties) facts.members.emplace(property.name, &property.schema);
  }
  if (met.combinators->negation) facts.failed.push_back(met.combinators->negation.get());
  for (const Schema& branch : met.combinators->all_of) add(branch, facts, meter);
}

bool StoredValues::may_be(std::string_view type) const {
  // A format makes the server take a string or a list for any type that is not a number's.
  const Schema& own = view_.schema();
  const bool overlooks_type = !own.format.empty() && own.type != "integer" && own.type != "number";
  return view_.may_be(type) || (overlooks_type && (type == "string" || type == "array"));
}

Presence StoredValues::presence_of(std::string_view member, WorkMeter& meter) const {
  const auto requires_it = [&](const Schema* met) { return always_requires(*met, member, meter); };
  if (requires_it(&view_.schema()) ||
      (parent_ != nullptr && std::ranges::any_of(facts(meter).met, requires_it))) {
    return Presence::always;
  }
  return view_.member(member) ? Presence::sometimes : Presence::never;
}

std::optional<StoredValues> StoredValues::member(std::string_view name) const {
  const auto below = view_.member(name);
  if (!below) return std::nullopt;
  return StoredValues(this, {Step::Kind::member, name}, *below);
}

StoredValues StoredValues::assuming(const Schema& met, const std::vector<const Schema*>& failed,
                                    WorkMeter& meter) const {
  StoredValues fewer(parent_, step_, view_);
  Facts& known = fewer.facts_.emplace(facts(meter));
  known.is_a_case = true;
  known.failed.insert(known.failed.end(), failed.begin(), failed.end());
  meter.spend(known.met.size() + known.failed.size() + known.members.size() + known.required.size());
  add(met, known, meter);
  return fewer;
}

}  // namespace crdgate
