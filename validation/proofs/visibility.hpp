#pragma once

#include <span>
#include <string_view>

#include "validation/model/schema.hpp"
#include "validation/model/step.hpp"

// Assumes: a keyword's result depends only on what its `KeywordTraits` say that it reads.
// Concludes: which keywords above a field can give another result when that field is pruned or defaulted.
// Example: `required: [a]` sees the removal of `a`, but not that of `b`; `maxProperties` sees both.
namespace crdgate {

/// Whether a keyword of `schema` can give another result once the value at `steps` is altered. It is false
/// only where that is certain. CEL rules are not considered.
bool keyword_sees(const Schema& schema, Keyword keyword, Steps steps, Alteration alteration);

/// Whether any keyword of `schema` can start to fail once the value at `steps` is added, or is removed.
bool can_break(const Schema& schema, Steps steps, Alteration alteration);

/// Whether a branch of one of the schema's combinators requires or describes the member at `steps`.
bool combinator_names(const Schema& schema, Steps steps);

}  // namespace crdgate
