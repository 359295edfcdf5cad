#pragma once

#include <span>
#include <string_view>

#include "validation/model/schema.hpp"
#include "validation/model/step.hpp"

namespace crdgate {

/// Whether a keyword of `schema` can give another result once the value at `steps` is altered. It is false
/// only where that is certain. CEL rules are not considered.
bool keyword_sees(const Schema& schema, Keyword keyword, Steps steps, Alteration alteration);

/// Whether a keyword of `schema` can start to fail once a default fills in the value at `steps`.
bool default_can_break(const Schema& schema, Steps steps);

/// Whether a branch of one of the schema's combinators requires or describes the member at `steps`.
bool combinator_names(const Schema& schema, Steps steps);

}  // namespace crdgate
