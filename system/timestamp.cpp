#include "system/timestamp.hpp"

#include <cstring>
#include <ctime>

#include <fmt/chrono.h>

namespace crdgate {

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  const std::string terminated(text);
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest != nullptr) rest = strptime(rest + std::strspn(rest, ".0123456789"), "%z", &parts);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  const long offset = parts.tm_gmtoff;
  return Timestamp(std::chrono::seconds(timegm(&parts) - offset));
}

std::string format_timestamp(Timestamp time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time_t{time.time_since_epoch().count()}));
}

}  // namespace crdgate
