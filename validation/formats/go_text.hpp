#pragma once

#include <string>
#include <string_view>

#include "validation/document/value.hpp"

namespace crdgate {

// How Go prints a value, for the API server's messages and for CEL.

/// `%q`.
std::string go_quoted(std::string_view text);
/// The shortest digits that give the number back, with no exponent.
std::string fixed_text(double number);
/// `%g`.
std::string go_real(double number);

/// `%v`, `%#v` and `%T` of a decoded JSON value.
std::string go_plain(const Value& value);
std::string go_syntax(const Value& value);
std::string_view go_type(const Value& value);

/// `json.Marshal`.
std::string go_json(const Value& value);

}  // namespace crdgate
