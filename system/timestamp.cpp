#include "system/timestamp.hpp"

#include <absl/time/time.h>

namespace crdgate {

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  absl::Time time;
  // Abseil also takes the words infinite-future and infinite-past.
  const bool is_read = absl::ParseTime("%Y-%m-%dT%H:%M:%E*S%Ez", std::string(text), &time, nullptr) &&
                       time != absl::InfiniteFuture() && time != absl::InfinitePast();
  if (!is_read) return std::nullopt;
  return Timestamp(std::chrono::seconds(absl::ToUnixSeconds(time)));
}

std::string format_timestamp(Timestamp time) {
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(time.time_since_epoch().count()),
                          absl::UTCTimeZone());
}

}  // namespace crdgate
