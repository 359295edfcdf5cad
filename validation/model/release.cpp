#include "validation/model/release.hpp"

#include <charconv>

namespace crdgate {

std::optional<Release> Release::parse(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  if (!text.starts_with("1.")) return std::nullopt;
  const char* end = text.data() + text.size();
  int minor = 0;
  const auto [rest, error] = std::from_chars(text.data() + 2, end, minor);
  if (error != std::errc() || minor < 0 || (rest != end && *rest != '.')) return std::nullopt;
  return Release{minor};
}

std::string Release::str() const {
  return "1." + std::to_string(minor);
}

}  // namespace crdgate
