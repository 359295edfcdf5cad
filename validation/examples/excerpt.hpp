#pragma once

#include "validation/changes/change.hpp"
#include "validation/examples/example_object.hpp"

namespace crdgate::examples {

/// Sets the example's `path`, `part` and `updated_part`.
void choose_excerpt(ExampleObject& example, const Change& change);

}  // namespace crdgate::examples
