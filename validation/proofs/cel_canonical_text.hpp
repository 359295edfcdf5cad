#pragma once

#include <span>
#include <string>
#include <string_view>

#include "validation/cel/ast.hpp"

// Assumes: the name of a loop's variable has no effect on the loop's result.
// Concludes: two expressions with the same canonical text have the same value.
// Example: `self.all(x, x > 0)` and `self.all(item, item > 0)`.
namespace crdgate::cel {

/// What to write for a variable of a loop that encloses the expression.
struct Alias {
  std::string_view variable;
  std::string name;
};

/// As `to_text`, with the variables of the expression's own loops numbered. Later `aliases` hide earlier
/// ones.
std::string canonical_text(const Expr& expr, std::span<const Alias> aliases = {});

}  // namespace crdgate::cel
