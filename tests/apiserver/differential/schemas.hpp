#pragma once

#include <string>

#include "tests/apiserver/differential/dice.hpp"

namespace crdgate::test {

/// A structural schema for an object, at most `depth` levels deep.
Value random_object_schema(Dice& dice, int depth);

/// A value that is likely, but not sure, to meet the schema.
Value random_value(Dice& dice, const Value& schema);

/// The value with one small change, at any depth.
Value edited_value(Dice& dice, Value value, const Value& schema);

/// Gives one node a CEL rule, often a transition rule. The API server may refuse it.
void add_random_rule(Dice& dice, Value& root);

/// Changes one keyword or one node, at any depth, and says which. A `wild` change may be one that no schema
/// can have.
std::string mutate_schema(Dice& dice, Value& root, bool wild);

}  // namespace crdgate::test
