#pragma once

#include <string>
#include <vector>

#include "validation/document/value.hpp"

namespace crdgate {

/// The differences between two objects, as printable lines: `- PATH: VALUE` for what is expected, and
/// `+ PATH: VALUE` for what is stored. Empty if they are equal. A long list is cut, and says so.
std::vector<std::string> object_diff(const Value& expected, const Value& stored);

}  // namespace crdgate
