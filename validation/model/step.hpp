#pragma once

#include <algorithm>
#include <compare>
#include <span>
#include <string_view>

namespace crdgate {

/// One step from a schema to a schema below it.
struct Step {
  enum class Kind {
    /// A member that is known by its name.
    member,
    /// Every member that `properties` does not name, such as the entries of a map.
    other_members,
    items,
  };

  Kind kind;
  /// Empty unless the kind is `member`.
  std::string_view name;

  auto operator<=>(const Step&) const = default;
};

/// The way from a schema to a value below it.
using Steps = std::span<const Step>;

/// Whether the same value can lie on both ways, so that one way can be the start of the other.
inline bool may_overlap(Steps one, Steps other) {
  const auto may_be_alike = [](const Step& a, const Step& b) {
    if (a.kind == Step::Kind::items || b.kind == Step::Kind::items) return a.kind == b.kind;
    return a.kind != b.kind || a.name == b.name;
  };
  const auto [in_one, in_other] = std::ranges::mismatch(one, other, may_be_alike);
  return in_one == one.end() || in_other == other.end();
}

/// What a change does to a value, which constraints further up may notice.
enum class Alteration {
  none,
  /// The value is pruned.
  removes,
  /// A default fills it in.
  adds,
  /// Anything inside it may be pruned, defaulted or refused. The comparison does not look below it.
  rewrites,
  /// The value stays, but CEL rules read it differently.
  reinterprets,
};

}  // namespace crdgate
