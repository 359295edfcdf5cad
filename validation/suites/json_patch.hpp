#pragma once

#include "validation/document/value.hpp"

namespace crdgate {

/// Applies one JSON Patch operation: `add`, `remove` or `replace`. As in the library that the format's own
/// runner uses, a step `key=value` selects an item of a list. Throws ParseError, at the operation's position.
void apply_json_patch(Value& document, const Value& operation);

}  // namespace crdgate
