#include "validation/examples/search.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "validation/changes/catalogue.hpp"
#include "validation/examples/neighbours.hpp"
#include "validation/examples/shrink.hpp"
#include "validation/model/keyword_traits.hpp"

namespace crdgate::examples {
namespace {

constexpr std::size_t steps_to_shrink = 200'000;
constexpr int tries_to_mend_a_start = 150;
constexpr int tries_to_mend = 40;
/// A start is given this many rounds before the next has its turn.
constexpr std::size_t rounds_per_start = 24;
constexpr int edits_per_round = 4;

using Test = std::function<bool(const Value&)>;

bool holds_a_scalar(const Value& value) {
  if (value.is_array()) return std::ranges::any_of(value.items(), holds_a_scalar);
  if (value.is_object()) return std::ranges::any_of(value.members(), holds_a_scalar, &Member::value);
  return !value.is_null();
}

/// The constraints above a value that is added or removed can fail because of it.
void add_constraints_above(const DiffNode& node, Clues& clues) {
  for (const DiffNode* above = node.parent; above != nullptr; above = above->parent) {
    const auto looks_below = [](Keyword keyword) {
      return keyword != Keyword::required && traits_of(keyword).looks_below();
    };
    if (above->schema == nullptr || !any_keyword(above->schema->keywords, looks_below)) continue;
    const Way way = way_of(above->steps_from(above->root()));
    clues.add_way(way);
    clues.add_schema(*above->schema, way);
  }
}

Clues clues_to(const Change& change, const RuleWays& new_rules, Validator& validator) {
  Clues clues;
  const Way way = way_of(change.steps());
  if (change.rule != &changes::cel_rule_changed) clues.add_way(way);
  if (change.alteration == Alteration::rewrites) clues.add_way(extended(way, std::nullopt));
  if (change.constraint == Constraint(ServerCheck::scale)) clues.values = {-1, "example"};
  if (change.constraint == Constraint(Keyword::required)) return clues;
  if (change.old_schema != nullptr && change.new_schema != nullptr) {
    for (const Value& entry : change.old_schema->enumeration) {
      if (clues.values.empty() && !validator.accepts(entry, *change.new_schema))
        clues.values.push_back(entry);
    }
  }
  const bool is_of_a_keyword = change.constraint || change.alteration == Alteration::rewrites;
  if (is_of_a_keyword && change.new_schema != nullptr && clues.values.empty())
    clues.add_schema(*change.new_schema, way);
  if (change.risk != Risk::refuses_values) return clues;
  if (change.alteration != Alteration::none && change.node != nullptr)
    add_constraints_above(*change.node, clues);
  for (const CelRule* rule : change.cel_rules) clues.add_rule(*rule, new_rules.at(rule));
  if (change.former_rule != nullptr) clues.add_rule(*change.former_rule, way);
  // What holds a value is varied before the value.
  std::ranges::stable_sort(clues.ways, {}, &Way::size);
  return clues;
}

class Search {
 public:
  Search(const Target& target, OldVersion& old_version, const RuleWays& new_rules, Workbench& bench,
         std::uint32_t seed)
      : change_(target.change),
        old_(old_version),
        validator_(bench.validator),
        budget_(bench.budget),
        maker_(bench.maker),
        trial_(target, old_version, bench.validator),
        clues_(clues_to(target.change, new_rules, bench.validator)),
        anchor_(anchor_of(target.change)),
        dice_(seed),
        wants_a_scalar_(target.change.risk == Risk::drops_data &&
                        target.change.alteration == Alteration::removes) {}

  std::optional<ExampleObject> run(const Starts& starts) {
    const std::span<const Value> samples = starts.samples;
    for (std::size_t turn = 0; budget_.has_room(); ++turn) {
      const bool uses_sample = turn % 2 == 1 && !samples.empty();
      const Value start =
          start_from(uses_sample ? samples[(turn / 2) % samples.size()] : maker_.plain(old_.root()));
      if (auto found = turn == 0 ? try_neighbours(start, starts.precedents) : std::nullopt) return found;
      for (std::size_t round = 0; round < rounds_per_start && budget_.has_room(); ++round) {
        const Value object = round == 0 ? start : varied(start);
        if (auto found = try_object(object)) return found;
        if (auto found = trial_.can_refuse_edits() ? try_edits(object) : std::nullopt) return found;
      }
      wants_a_scalar_ = false;
    }
    return std::nullopt;
  }

 private:
  bool reaches_anchor(const Value& object) const { return !values_at(object, anchor_).empty(); }

  Value start_from(Value object) {
    maker_.reach(object, old_.root(), anchor_);
    old_.identify(object);
    mend(object, tries_to_mend_a_start, [&](const Value& other) { return reaches_anchor(other); });
    return object;
  }

  /// Most changes are shown by one value at the anchor, and need no luck.
  std::optional<ExampleObject> try_neighbours(Value object, std::span<const Value> precedents) {
    const std::optional<PruningView> place = place_at(old_.root(), anchor_);
    if (!place || anchor_.empty() || !reaches_anchor(object)) return std::nullopt;
    if (auto found = try_object(object)) return found;
    if (auto found = try_at_anchor(object, precedents)) return found;
    if (place->schema().type == "array") {
      const Way to_item = extended(anchor_, std::nullopt);
      maker_.reach(object, old_.root(), to_item);
      mend(object, tries_to_mend, [&](const Value& other) { return !values_at(other, to_item).empty(); });
    }
    const Value* valid = first_at(object, anchor_);
    if (valid == nullptr) return std::nullopt;
    std::vector<Value> values = neighbours_of(*valid, *place, clues_, maker_);
    const Schema* refuser = change_.constraint && change_.subject.empty() ? change_.new_schema : nullptr;
    std::erase_if(values, [&](const Value& value) {
      return !validator_.accepts(value, place->schema()) ||
             (refuser != nullptr && !value.is_array() && validator_.accepts(value, *refuser));
    });
    return try_at_anchor(object, values);
  }

  std::optional<ExampleObject> try_at_anchor(Value object, std::span<const Value> values) {
    Value* at_anchor = first_at(object, anchor_);
    for (std::size_t i = 0; at_anchor != nullptr && i < values.size() && budget_.has_room(); ++i) {
      *at_anchor = values[i];
      if (auto found = try_object(object, 0)) return found;
    }
    return std::nullopt;
  }

  Value varied(Value object) {
    const std::size_t count = clues_.ways.size();
    // Some constraints fail on one value, and others only on a combination of many.
    const std::size_t wanted = dice_.one_in(3) ? 1 : dice_.one_in(2) ? (count + 1) / 2 : count;
    for (const Way& way : clues_.ways) {
      if (dice_.below(count) < wanted) maker_.vary(object, old_.root(), way, clues_, dice_);
    }
    // Many rules on a list are about items that are alike.
    if (Value* list = first_at(object, anchor_); list != nullptr && !list->items().empty() && dice_.one_in(4))
      list->push(Value(dice_.pick(list->items())));
    old_.identify(object);
    return object;
  }

  /// The commonest fault is that of a union whose discriminator names another member. The broken rule names
  /// the right one.
  void mend_by_constants(Value& object, std::vector<const Clues*>& faults, const Test& keeps) {
    for (const Clues* fault : std::vector(faults)) {
      for (const Way& way : fault->ways) {
        const std::optional<PruningView> place = place_at(old_.root(), way);
        Value* value = first_at(object, way);
        if (!place || value == nullptr) continue;
        for (const Value& entry : place->schema().enumeration) {
          if (faults.empty() || entry == *value || std::ranges::count(fault->values, entry) == 0) continue;
          Value before = std::exchange(*value, entry);
          std::vector<const Clues*> left = old_.faults_of(object);
          if (left.size() < faults.size() && keeps(object)) {
            faults = std::move(left);
          } else {
            *value = std::move(before);
          }
        }
      }
    }
  }

  /// Varies what a broken constraint reads, and keeps each variation that breaks no more and passes `keeps`.
  bool mend(Value& object, int tries, const Test& keeps) {
    std::vector<const Clues*> faults = old_.faults_of(object);
    if (tries > 0) mend_by_constants(object, faults, keeps);
    for (int i = 0; i < tries && !faults.empty() && budget_.has_room(); ++i) {
      const Clues& fault = *dice_.pick(faults);
      if (fault.ways.empty()) return false;
      Value other = object;
      do {
        maker_.vary(other, old_.root(), dice_.pick(fault.ways), fault, dice_);
      } while (dice_.one_in(3));
      old_.identify(other);
      budget_.charge(other);
      if (other == object) continue;
      std::vector<const Clues*> left = old_.faults_of(other);
      // Choosing another member of a union takes a step back first.
      if (left.size() > faults.size() + (dice_.one_in(8) ? 1 : 0) || !keeps(other)) continue;
      object = std::move(other);
      faults = std::move(left);
    }
    return faults.empty();
  }

  /// An empty object that is pruned convinces less than a value does.
  bool is_telling(const Value& object) const {
    const auto has_one = [](const Value* value) { return holds_a_scalar(*value); };
    return !wants_a_scalar_ || std::ranges::any_of(values_at(object, anchor_), has_one);
  }

  std::optional<ExampleObject> try_object(Value object, int mends = tries_to_mend) {
    const Test seems_harmed = [&](const Value& one) { return is_telling(one) && trial_.seems_harmed(one); };
    budget_.charge(object);
    if (!seems_harmed(object) || !mend(object, mends, seems_harmed) || !trial_.confirm(object))
      return std::nullopt;
    shrink_while(object, nullptr, [&] { return is_telling(object) && trial_.confirm(object).has_value(); });
    return ExampleObject{.effect = trial_.confirm(object).value(), .object = std::move(object)};
  }

  std::optional<ExampleObject> try_edits(Value object) {
    if (!mend(object, tries_to_mend, [&](const Value& other) { return reaches_anchor(other); }))
      return std::nullopt;
    const std::optional<Value> stored = old_.store(object);
    const Test is_refused = [&](const Value& edited) { return trial_.refuses_edit(*stored, edited); };
    for (int i = 0; stored && i < edits_per_round; ++i) {
      // After a change of a default, applying the same manifest again is an edit.
      Value edited = i == 0 ? object : varied(object);
      budget_.charge(edited);
      if (!is_refused(edited) || !mend(edited, tries_to_mend, is_refused) ||
          !trial_.confirms_edit(object, edited))
        continue;
      shrink_while(object, &edited, [&] { return trial_.confirms_edit(object, edited); });
      return ExampleObject{ExampleObject::Effect::edit_refused, std::move(object), std::move(edited)};
    }
    return std::nullopt;
  }

  void shrink_while(Value& object, Value* update, const std::function<bool()>& holds) {
    budget_.allow(steps_to_shrink);
    shrink(object, update, old_.root(), clues_, maker_, budget_, [&] {
      budget_.charge(object);
      return holds();
    });
  }

  const Change& change_;
  OldVersion& old_;
  Validator& validator_;
  StepBudget& budget_;
  ValueMaker& maker_;
  Trial trial_;
  Clues clues_;
  Way anchor_;
  Dice dice_;
  bool wants_a_scalar_;
};

}  // namespace

Way anchor_of(const Change& change) {
  Way way = way_of(change.steps());
  const bool harms_by_absence = change.constraint == Constraint(Keyword::required) ||
                                change.keyword.name == name_of(Keyword::default_value);
  if (harms_by_absence && !way.empty()) way.pop_back();
  return way;
}

std::optional<ExampleObject> search(const Target& target, OldVersion& old_version, const RuleWays& new_rules,
                                    const Starts& starts, Workbench& bench, std::uint32_t seed) {
  return Search(target, old_version, new_rules, bench, seed).run(starts);
}

}  // namespace crdgate::examples
