#pragma once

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
