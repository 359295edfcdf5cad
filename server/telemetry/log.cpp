#include "server/telemetry/log.hpp"

#include <array>
#include <atomic>
#include <cstdio>

#include <absl/time/clock.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include "validation/document/json.hpp"

namespace crdgate {
namespace {

/// In the order of LogLevel.
constexpr std::array log_level_names = {"debug", "info", "warning", "error"};

std::atomic<LogLevel>& least_logged() {
  static std::atomic<LogLevel> level = LogLevel::info;
  return level;
}

}  // namespace

void set_log_level(LogLevel least) {
  least_logged() = least;
}

void log(LogLevel level, std::string_view message, const Value& fields) {
  if (level < least_logged()) return;
  const std::string rest = fields.members().empty() ? "}" : to_json(fields).replace(0, 1, ",");
  const std::string line =
      fmt::format("{{\"time\":\"{}\",\"level\":\"{}\",\"msg\":{}{}\n",
                  absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone()),
                  log_level_names.at(static_cast<std::size_t>(level)), to_json(message), rest);
  // One call holds the stream's lock, so the lines of two threads do not mix.
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace crdgate
