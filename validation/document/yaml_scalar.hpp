#pragma once

#include <string>
#include <string_view>

#include "validation/document/value.hpp"

namespace crdgate {

/// What an unquoted YAML scalar means to kubectl. `.inf` and `.nan` give those reals.
Value resolve_plain_scalar(std::string_view text);

/// The key that kubectl makes of a boolean or a number.
std::string key_from(const Value& scalar);

/// kubectl sends a real with no fraction as an integer.
void make_integer_if_whole(Value& value);
/// The same at every depth.
void make_whole_numbers_integers(Value& value);

}  // namespace crdgate
