#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace crdgate {

/// As Kubernetes writes them, in whole units: "0", "250ms", "10s", "1h30m". Also days: "365d".
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

}  // namespace crdgate
