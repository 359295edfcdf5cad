#include "validation/examples/shrink.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace crdgate::examples {
namespace {

/// A longer list or map is there for its size, and has plain items already.
constexpr std::size_t longest_shrunk_by_item = 40;
constexpr std::size_t most_replacements = 12;

/// The values at one place: of the object, of its update, or of both.
using Twins = std::vector<Value*>;

class Shrinker {
 public:
  Shrinker(const Clues& clues, ValueMaker& maker, StepBudget& budget, const std::function<bool()>& holds)
      : clues_(clues), maker_(maker), budget_(budget), holds_(holds) {}

  /// Whether anything has changed.
  bool pass(const Twins& resources, const PruningView& root) {
    has_changed_ = false;
    shrink_members(resources, root, true);
    return has_changed_;
  }

 private:
  /// Keeps the edit of all the twins, or else of one, if the example still holds.
  bool attempt(const Twins& twins, const std::function<void(Value&)>& edit) {
    if (!budget_.has_room()) return false;
    std::vector<Value> saved;
    bool differs = false;
    for (Value* twin : twins) {
      saved.push_back(*twin);
      edit(*twin);
      differs = differs || *twin != saved.back();
    }
    if (!differs) return false;
    if (holds_()) return has_changed_ = true;
    for (std::size_t i = 0; i < twins.size(); ++i) *twins[i] = std::move(saved[i]);
    // What both have alike stays alike, so that the edit is small.
    if (twins.size() == 1 || *twins[0] == *twins[1]) return false;
    return attempt({twins[0]}, edit) || attempt({twins[1]}, edit);
  }

  void shrink(const Twins& twins, const PruningView& place) {
    if (twins.size() == 2 && *twins[0] != *twins[1]) {
      const Value original = *twins[0];
      attempt({twins[1]}, [&](Value& value) { value = original; });
    }
    if (twins.front()->is_object() || twins.back()->is_object()) return shrink_members(twins, place, false);
    if (twins.front()->is_array() || twins.back()->is_array()) return shrink_items(twins, place);
    if (*twins.front() == *twins.back()) return simplify(twins, place);
    for (Value* twin : twins) simplify({twin}, place);
  }

  void shrink_members(const Twins& objects, const PruningView& place, bool is_root) {
    std::set<std::string> keys;
    for (const Value* object : objects) {
      for (const Member& member : object->members()) keys.insert(member.key);
    }
    if (keys.size() > longest_shrunk_by_item && place.schema().properties.empty()) return;
    for (const std::string& key : keys) {
      if (is_root && is_resource_field(key)) continue;
      attempt(objects, [&](Value& object) { object.erase(key); });
      Twins members;
      for (Value* object : objects) {
        if (Value* member = object->find(key)) members.push_back(member);
      }
      if (const auto below = place.member(key); below && !members.empty()) shrink(members, *below);
    }
  }

  void shrink_items(const Twins& lists, const PruningView& place) {
    const auto longest = [&] {
      return std::max(lists.front()->items().size(), lists.back()->items().size());
    };
    const auto drop = [&](std::size_t first, std::size_t count) {
      return attempt(lists, [&](Value& list) {
        std::vector<Value> kept;
        for (std::size_t i = 0; i < list.items().size(); ++i) {
          if (i < first || i >= first + count) kept.push_back(list.items()[i]);
        }
        if (list.is_array()) list = Value::array(std::move(kept));
      });
    };
    for (std::size_t count = longest() - (longest() > 0 ? 1 : 0); count > 0; count /= 2) {
      if (count < longest()) drop(longest() - count, count);
    }
    if (longest() > longest_shrunk_by_item) return;
    for (std::size_t i = longest(); i-- > 0;) {
      if (drop(i, 1)) continue;
      Twins items;
      for (Value* list : lists) {
        if (i < list->items().size()) items.push_back(&list->items()[i]);
      }
      if (!items.empty()) shrink(items, place.items());
    }
  }

  /// The values to try in place of a scalar, in order. Each is plainer than the next and than the scalar.
  std::vector<Value> plainer_than(const Value& scalar, const PruningView& place) {
    const std::span<const Value> simple = maker_.simple_values(place);
    const auto own = std::ranges::find(simple, scalar);
    if (own == simple.begin()) return {};
    if (!place.schema().enumeration.empty()) return {simple.begin(), own};
    if (!scalar.is_number()) {
      std::vector<Value> others{simple.front()};
      std::copy_if(simple.begin() + 1, own, std::back_inserter(others),
                   [&](const Value& other) { return other.text().size() <= scalar.text().size(); });
      return others;
    }
    std::vector<Value> numbers(simple.begin(), simple.end());
    numbers.insert(numbers.end(), clues_.values.begin(), clues_.values.end());
    const auto rank = [](const Value& number) {
      return std::pair(!number.is_integer(), std::abs(number.number() - 0.6));
    };
    std::erase_if(numbers,
                  [&](const Value& other) { return !other.is_number() || rank(other) >= rank(scalar); });
    std::ranges::sort(numbers, {}, rank);
    numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());
    return numbers;
  }

  void simplify(const Twins& scalars, const PruningView& place) {
    std::vector<Value> plainer = plainer_than(*scalars.front(), place);
    if (!scalars.front()->is_number() && plainer.size() > most_replacements)
      plainer.resize(most_replacements);
    for (const Value& other : plainer) {
      if (attempt(scalars, [&](Value& scalar) { scalar = other; })) return;
    }
  }

  const Clues& clues_;
  ValueMaker& maker_;
  StepBudget& budget_;
  const std::function<bool()>& holds_;
  bool has_changed_ = false;
};

}  // namespace

void shrink(Value& object, Value* update, const PruningView& root, const Clues& clues, ValueMaker& maker,
            StepBudget& budget, const std::function<bool()>& holds) {
  Shrinker shrinker(clues, maker, budget, holds);
  const Twins resources = update != nullptr ? Twins{&object, update} : Twins{&object};
  // One removal can make room for another.
  constexpr int most_passes = 4;
  for (int pass = 0; pass < most_passes; ++pass) {
    if (!shrinker.pass(resources, root)) return;
  }
}

}  // namespace crdgate::examples
