#pragma once

#include <string_view>

#include "validation/document/value.hpp"
#include "validation/model/finding.hpp"

namespace crdgate::test {

Value yaml(std::string_view text);

/// As RFC 7386 has it: objects merge, and a null removes.
void merge_patch(Value& target, const Value& changes);

/// A sound CRD widgets.example.com, with one part of it replaced or patched by a fragment as in a rule's
/// example.
Value widget_crd(Example::Part part, std::string_view fragment);

/// The same at each call, and as hard to compress as letters can be.
std::string random_letters(std::size_t length);

}  // namespace crdgate::test
