#pragma once

#include "validation/proofs/stored_values.hpp"

namespace crdgate {

/// Whether the old bounds keep every stored number within the schema's `minimum`, or its `maximum`.
bool implies_minimum(const StoredValues& values, const Schema& schema, WorkMeter& meter);
bool implies_maximum(const StoredValues& values, const Schema& schema, WorkMeter& meter);

/// Whether they keep it within the schema's `format`, such as `int32`.
bool implies_number_format(const StoredValues& values, const Schema& schema, WorkMeter& meter);

/// Whether the schema's own bounds fit its type and format. From 1.36 no number passes one that does not.
bool has_fitting_bounds(const Schema& schema);

/// The tightest of the old limits on a length, a number of items or a number of members. It has a `min`.
CountRange implied_count(const StoredValues& values, CountRange Bounds::* count, WorkMeter& meter);

}  // namespace crdgate
