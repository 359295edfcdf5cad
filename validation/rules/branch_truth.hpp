#pragma once

#include "validation/model/budget.hpp"
#include "validation/model/keyword.hpp"
#include "validation/model/retention.hpp"

namespace crdgate {

/// Whether one of the schema's combinators provably refuses every value that can reach it, once that value
/// has been pruned and defaulted. False where there is any doubt.
bool refuses_everything(const Retention& place, Keyword combinator, Budget& budget);

}  // namespace crdgate
