#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace crdgate {

using Timestamp = std::chrono::sys_seconds;

inline Timestamp current_time() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

/// RFC 3339, as Kubernetes writes times. A fraction of a second is dropped.
std::optional<Timestamp> parse_timestamp(std::string_view text);
std::string format_timestamp(Timestamp time);

}  // namespace crdgate
