#pragma once

#include <functional>

#include "validation/examples/step_budget.hpp"
#include "validation/examples/value_maker.hpp"

namespace crdgate::examples {

/// Makes a resource, and its `update` if that is not null, smaller and plainer while `holds` stays true of
/// them. With budget to spare, no member or item of the result can be left out.
void shrink(Value& object, Value* update, const PruningView& root, const Clues& clues, ValueMaker& maker,
            StepBudget& budget, const std::function<bool()>& holds);

}  // namespace crdgate::examples
