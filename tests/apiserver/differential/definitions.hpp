#pragma once

#include <string>

#include "tests/apiserver/differential/dice.hpp"
#include "validation/model/release.hpp"

namespace crdgate::test {

/// A cluster-scoped CRD of Widgets in `group`, with one version whose `.spec` has that schema.
Value widget_crd(const std::string& group, const Value& spec_schema);

/// Such a CRD with a random schema, and some of all else that a CRD can have. A server of that release takes
/// it.
Value random_crd(Dice& dice, const std::string& group, Release release);

/// The same CRD through the older API.
Value as_v1beta1(Value crd);

/// Changes one thing, often for the worse, and says what.
std::string mutate_crd(Dice& dice, Value& crd);

}  // namespace crdgate::test
