#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "validation/examples/clues.hpp"
#include "validation/examples/string_maker.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate::examples {

/// The most items or entries that one list or map of an example has.
inline constexpr std::size_t most_items = 10'001;

/// Makes values that a schema keeps whole, and that are likely to meet its keywords. It leaves combinators
/// and CEL rules to the caller.
class ValueMaker {
 public:
  /// Both must outlive the maker, as must every schema that it is given.
  ValueMaker(Validator& validator, Patterns& patterns)
      : validator_(validator), meter_(validator.meter()), strings_(patterns) {}

  /// With only what the schema requires.
  Value plain(const PruningView& place);
  /// The value, changed so that those with different numbers differ, as far as the schema allows.
  Value numbered(Value value, const PruningView& place, std::size_t number);
  /// The schema's enum, or else scalars that meet it, the plainest first.
  std::span<const Value> simple_values(const PruningView& place);

  /// Adds plain values, so that the way leads to one. It stops where the schema prunes the way.
  void reach(Value& value, const PruningView& place, WayView way);
  /// Replaces a value at the end of the way, or removes it.
  void vary(Value& value, const PruningView& place, WayView way, const Clues& clues, Dice& dice);

  StringMaker& strings() { return strings_; }

 private:
  struct Draw {
    const Clues& clues;
    Dice& dice;
    /// Below the value that is varied.
    int depth = 0;

    Draw deeper() const { return {clues, dice, depth + 1}; }
  };

  std::vector<Value> scalars_to_try(const Schema& schema);
  Value plain_object(const PruningView& place);
  Value with_keys(Value item, const PruningView& list);
  Value plain_item(const PruningView& list) { return with_keys(plain(list.items()), list); }
  void fill(Value& container, const PruningView& place, std::size_t count);

  Value invent(const PruningView& place, const Draw& draw);
  Value invent_scalar(const PruningView& place, const Draw& draw);
  std::string invent_string(const Schema& schema, const Draw& draw);
  std::string invent_key(const Draw& draw);
  Value invent_list(const PruningView& place, const Draw& draw);
  Value invent_object(const PruningView& place, const Draw& draw);
  void vary_member(Value& object, const PruningView& place, WayView way, const Draw& draw);

  Validator& validator_;
  WorkMeter& meter_;
  StringMaker strings_;
  /// How many items and members `fill` has made.
  std::size_t steps_ = 0;
  std::map<const Schema*, std::vector<Value>> simple_values_;
};

}  // namespace crdgate::examples
