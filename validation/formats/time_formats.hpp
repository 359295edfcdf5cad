#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace crdgate {

// The formats of dates and lengths of time, with the quirks of the Go functions behind them.

struct Instant {
  /// Since 1970 in UTC.
  std::int64_t seconds = 0;
  std::int32_t nanos = 0;
  /// Of the zone that it was written in, in seconds east of UTC.
  std::int32_t offset = 0;

  auto operator<=>(const Instant&) const = default;
};

/// `format: date`.
std::optional<Instant> parse_date(std::string_view text);
/// `format: date-time`, which takes some texts that `parse_rfc3339` does not.
bool is_date_time(std::string_view text);
/// Go's `time.Parse` with the layout RFC3339.
std::optional<Instant> parse_rfc3339(std::string_view text);

/// Go's `time.ParseDuration`, in nanoseconds.
std::optional<std::int64_t> parse_go_duration(std::string_view text);
/// `format: duration`: a Go duration, or else the sum of all numbers that have a unit, as in "3 days".
std::optional<std::int64_t> parse_duration_format(std::string_view text);

}  // namespace crdgate
