#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validation/model/schema.hpp"
#include "validation/model/step.hpp"

// Assumes: a rule's result depends only on the values that its text selects from `self` and `oldSelf`.
// Concludes: a change to any other value leaves the result as it is.
// Example: `self.min <= self.max` cannot start to fail when `name` gains a default.
namespace crdgate {

/// The values that a CEL rule reads, told from its syntax alone. It may list too many, but never too few.
class CelReads {
 public:
  enum class Use {
    /// `has(x)`.
    presence,
    /// `size(x)`, or a loop over `x`.
    count,
    /// `x == y`, where `y` is the same field of `oldSelf`.
    immutability,
    whole,
  };

  struct Read {
    /// The members on the way from `self` or `oldSelf`. An empty step is any item or entry.
    std::vector<std::optional<std::string>> path;
    Use use;
  };

  /// A rule that cannot be parsed reads everything.
  explicit CelReads(const CelRule& rule);

  /// Whether the rule can give another result for a stored object once the value at `steps` is altered.
  /// For `adds`, `self == oldSelf` is taken to stay true, since both sides gain the same default. A few
  /// values do not equal themselves in CEL: for such a default, ask about `rewrites`.
  bool sees(Steps steps, Alteration alteration) const;
  bool tests_presence_of(Steps steps) const;
  /// Whether the rule reads the value at `steps`, a part of it, or the whole of a value that holds it.
  bool includes(Steps steps) const;
  const std::vector<Read>& all() const { return reads_; }

 private:
  std::vector<Read> reads_;
};

/// The rule as text that does not depend on its layout.
std::string normalized_text(const CelRule& rule);

}  // namespace crdgate
