#include <cstdlib>
#include <filesystem>

#include <absl/time/civil_time.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include "validation/cel/library/library.hpp"
#include "validation/formats/fixed_pattern.hpp"

namespace crdgate::cel {
namespace {

constexpr std::int64_t second = 1'000'000'000;

/// Years 1 to 9999 in UTC.
Value checked_timestamp(Instant time) {
  const bool is_in_range = time.seconds >= -62'135'596'800 && time.seconds <= 253'402'300'799;
  return is_in_range ? Value::timestamp(time)
                     : Value::error("the timestamp is out of range", "timestamp overflow");
}

Value shift(const Value& timestamp, std::int64_t seconds, std::int64_t nanos) {
  const Instant time = timestamp.as_timestamp();
  // A second is borrowed, so that the division is of a positive number.
  nanos += time.nanos + second;
  return checked_timestamp({time.seconds + seconds + (nanos / second) - 1,
                            static_cast<std::int32_t>(nanos % second), time.offset});
}

Value add_duration(const Value& timestamp, const Value& duration) {
  return shift(timestamp, duration.as_int() / second, duration.as_int() % second);
}

Value time_between(Call call) {
  const Instant a = call[0].as_timestamp();
  const Instant b = call[1].as_timestamp();
  std::int64_t nanos = 0;
  if (__builtin_mul_overflow(a.seconds - b.seconds, second, &nanos) ||
      __builtin_add_overflow(nanos, a.nanos - b.nanos, &nanos)) {
    return Value::error("the duration is out of range", "integer overflow");
  }
  return Value::duration(nanos);
}

absl::CivilSecond civil_time(std::int64_t seconds) {
  return absl::CivilSecond(1970, 1, 1) + seconds;
}

/// Abseil remembers every name that it fails to load, and names may come from objects, so it is asked only
/// for those that have a file.
bool has_zone_file(std::string_view name) {
  static const FixedPattern shape(R"([A-Z][\w+-]{0,40}(?:/[\w+-]{1,40}){0,3})");
  const char* folder = std::getenv("TZDIR");
  std::error_code ignored;
  return shape(name) &&
         std::filesystem::is_regular_file(
             std::filesystem::path(folder != nullptr ? folder : "/usr/share/zoneinfo") / name, ignored);
}

/// In seconds east of UTC, at that instant.
std::optional<std::int64_t> zone_offset(Runtime& runtime, std::string_view name, std::int64_t seconds) {
  if (name.empty() || name == "UTC" || name == "Local") return 0;
  runtime.spend(200 + name.size());
  if (name.find(':') != std::string_view::npos) {
    static const FixedPattern shape(R"(([+-]?\d+):([+-]?\d+))");
    std::int32_t hours = 0;
    std::int32_t minutes = 0;
    if (!shape(name, &hours, &minutes)) return std::nullopt;
    return 60 * ((std::int64_t{60} * hours) + (name.starts_with('-') ? -std::int64_t{minutes} : minutes));
  }
  absl::TimeZone zone;
  if (has_zone_file(name) && absl::LoadTimeZone(std::string(name), &zone)) {
    return zone.At(absl::FromUnixSeconds(seconds)).offset;
  }
  if (!has_zone_file("Europe/London"))
    throw LimitExceeded("the time zone database (tzdata) is not installed");
  return std::nullopt;
}

template <auto Part>
Value timestamp_part(Call call) {
  const Instant time = call[0].as_timestamp();
  const auto offset = zone_offset(call.runtime, call.size() > 1 ? call[1].text() : "", time.seconds);
  if (!offset)
    return malformed(call.runtime, call[1].text(), "a time zone",
                     fmt::format("unknown time zone {}", call[1].text()));
  return Value::integer(Part(civil_time(time.seconds + *offset), time.nanos));
}

template <std::int64_t Unit>
Value duration_in(Call call) {
  return Value::integer(call[0].as_int() / Unit);
}

void add_getters(FunctionTable& table) {
  using Civil = absl::CivilSecond;
  const auto add = [&](std::string_view name, Implementation of_timestamp,
                       Implementation of_duration = nullptr) {
    table.add(fmt::format("timestamp.{}() -> int", name), always, unit_price, of_timestamp);
    table.add(fmt::format("timestamp.{}(string) -> int", name), always, unit_price, of_timestamp);
    if (of_duration != nullptr)
      table.add(fmt::format("duration.{}() -> int", name), always, unit_price, of_duration);
  };
  add("getFullYear", timestamp_part<[](Civil t, int) { return t.year(); }>);
  add("getMonth", timestamp_part<[](Civil t, int) { return t.month() - 1; }>);
  add("getDate", timestamp_part<[](Civil t, int) { return t.day(); }>);
  add("getDayOfMonth", timestamp_part<[](Civil t, int) { return t.day() - 1; }>);
  add("getDayOfYear", timestamp_part<[](Civil t, int) { return absl::GetYearDay(t) - 1; }>);
  // Abseil counts from Monday, and CEL from Sunday.
  add("getDayOfWeek",
      timestamp_part<[](Civil t, int) { return (static_cast<int>(absl::GetWeekday(t)) + 1) % 7; }>);
  add("getHours", timestamp_part<[](Civil t, int) { return t.hour(); }>, duration_in<3600 * second>);
  add("getMinutes", timestamp_part<[](Civil t, int) { return t.minute(); }>, duration_in<60 * second>);
  add("getSeconds", timestamp_part<[](Civil t, int) { return t.second(); }>, duration_in<second>);
  add("getMilliseconds", timestamp_part<[](Civil, int nanos) { return nanos / 1'000'000; }>,
      duration_in<second / 1000>);
}

}  // namespace

std::string timestamp_text(Instant time) {
  const absl::CivilSecond t = civil_time(time.seconds + time.offset);
  std::string text = fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}.{:09}", t.year(), t.month(), t.day(),
                                 t.hour(), t.minute(), t.second(), time.nanos);
  text.resize(time.nanos == 0 ? text.find('.') : text.find_last_not_of('0') + 1);
  const int minutes = std::abs(time.offset) / 60;
  return text + (minutes == 0
                     ? "Z"
                     : fmt::format("{}{:02}:{:02}", time.offset < 0 ? '-' : '+', minutes / 60, minutes % 60));
}

std::string duration_text(std::int64_t nanos) {
  const std::int64_t seconds = nanos / second;
  return fixed_text(static_cast<double>(seconds) + (static_cast<double>(nanos % second) / 1e9)) + "s";
}

void add_time(FunctionTable& table) {
  const auto add = [&](const char* signature, Implementation run) {
    table.add(signature, always, unit_price, run);
  };
  add("duration(string) -> duration", [](Call c) {
    c.runtime.spend(c[0].text().size());
    const auto nanos = parse_go_duration(c[0].text());
    return nanos ? Value::duration(*nanos)
                 : inconvertible(c.runtime, c[0].text(), "a duration", Kind::duration);
  });
  // Declared, but the server does not implement it.
  add("duration(int) -> duration", [](Call) {
    return Value::error("an int cannot be converted to a duration",
                        "type conversion error from 'int' to 'google.protobuf.Duration'");
  });
  add("timestamp(string) -> timestamp", [](Call c) {
    c.runtime.spend(c[0].text().size());
    const auto time = parse_rfc3339(c[0].text());
    return time ? checked_timestamp(*time)
                : inconvertible(c.runtime, c[0].text(), "a timestamp such as 2030-01-31T12:00:00Z",
                                Kind::timestamp);
  });
  add("timestamp(int) -> timestamp", [](Call c) { return checked_timestamp({c[0].as_int()}); });
  add("+(timestamp, duration) -> timestamp", [](Call c) { return add_duration(c[0], c[1]); });
  add("+(duration, timestamp) -> timestamp", [](Call c) { return add_duration(c[1], c[0]); });
  add("-(timestamp, duration) -> timestamp",
      [](Call c) { return shift(c[0], -(c[1].as_int() / second), -(c[1].as_int() % second)); });
  add("-(timestamp, timestamp) -> duration", time_between);
  add_getters(table);
}

}  // namespace crdgate::cel
