#include "system/timestamp.hpp"

#include <cctz/time_zone.h>

namespace crdgate {

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  Timestamp time;
  const bool is_read = cctz::parse("%Y-%m-%dT%H:%M:%E*S%Ez", std::string(text), cctz::utc_time_zone(), &time);
  return is_read ? std::optional(time) : std::nullopt;
}

std::string format_timestamp(Timestamp time) {
  return cctz::format("%E4Y-%m-%dT%H:%M:%SZ", time, cctz::utc_time_zone());
}

}  // namespace crdgate
