#pragma once

#include <string_view>

#include "validation/model/schema.hpp"

namespace crdgate {

/// The part of a field's description that calls the field itself deprecated, up to the description's end.
/// Empty if the description only denies it, foretells it, or says it of something else, such as one value.
/// `name` is the field's, and is empty for the items of a list and the values of a map.
std::string_view deprecation_notice(const Schema& field, std::string_view name);

}  // namespace crdgate
