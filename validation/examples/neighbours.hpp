#pragma once

#include <vector>

#include "validation/examples/value_maker.hpp"

namespace crdgate::examples {

/// Values that lie at the edges which the clues name, and are otherwise as much like `valid` as they can be.
/// So they are likely to meet the rules that `valid` meets. The likeliest to break a constraint come first.
std::vector<Value> neighbours_of(const Value& valid, const PruningView& place, const Clues& clues,
                                 ValueMaker& maker);

}  // namespace crdgate::examples
