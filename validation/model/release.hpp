#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "validation/model/features.hpp"

namespace crdgate {

/// A minor release of Kubernetes 1.x.
struct Release {
  int minor;

  /// Takes "1.29", "v1.29.4" and "v1.29.4-gke.100".
  static std::optional<Release> parse(std::string_view text);
  static constexpr Release first_with(Feature feature) { return {facts_of(feature).first_minor}; }

  constexpr bool has(Feature feature) const { return minor >= facts_of(feature).first_minor; }
  constexpr Release previous() const { return {minor - 1}; }
  std::string str() const;

  auto operator<=>(const Release&) const = default;
};

inline constexpr Release oldest_release{11};
inline constexpr Release newest_release{37};

}  // namespace crdgate
