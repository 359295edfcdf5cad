#pragma once

#include "validation/proofs/stored_values.hpp"

// Assumes: a stored value meets each bound of every schema in its `Facts::met`.
// Concludes: it lies within the tightest of them, so a new bound holds if it holds at both ends of that
// range. Example: an integer with `minimum: 1` meets an exclusive `minimum: 0`.
namespace crdgate {

/// Whether the old bounds keep every stored number within the schema's `minimum`, or its `maximum`.
bool implies_minimum(const StoredValues& values, const Schema& schema, WorkMeter& meter);
bool implies_maximum(const StoredValues& values, const Schema& schema, WorkMeter& meter);

/// Whether the old bounds keep every stored number within the schema's `format`, such as `int32`.
bool implies_number_format(const StoredValues& values, const Schema& schema, WorkMeter& meter);

/// Whether the schema's own bounds fit its type and format. From 1.36 no number passes one that does not.
bool has_fitting_bounds(const Schema& schema);

/// Whether the bounds contradict each other, as `minimum: 5` and `maximum: 4` do.
bool leave_no_number(const StoredValues& values, WorkMeter& meter);

/// The least and the greatest integer that the old bounds allow.
CountRange implied_integers(const StoredValues& values, WorkMeter& meter);
/// The tightest of the old limits on a length, a number of items or a number of members. It has a `min`.
CountRange implied_count(const StoredValues& values, CountRange Bounds::* count, WorkMeter& meter);

}  // namespace crdgate
