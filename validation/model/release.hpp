#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace crdgate {

/// A minor release of Kubernetes 1.x.
struct Release {
  int minor;

  /// Takes "1.29", "v1.29.4" and "v1.29.4-gke.100".
  static std::optional<Release> parse(std::string_view text);
  std::string str() const;

  auto operator<=>(const Release&) const = default;
};

inline constexpr Release oldest_release{11};
inline constexpr Release newest_release{36};

}  // namespace crdgate
