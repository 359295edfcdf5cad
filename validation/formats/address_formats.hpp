#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "validation/model/release.hpp"

namespace crdgate {

struct IpAddress {
  /// IPv4 uses the first four.
  std::array<std::uint8_t, 16> bytes{};
  bool is_v6 = false;

  bool operator==(const IpAddress&) const = default;
};

/// Strictly: with no leading zeros in IPv4, and no zone.
std::optional<IpAddress> parse_ip(std::string_view text);

/// Its parts are as written, escapes and all.
struct RequestUri {
  std::string_view scheme;
  std::optional<std::string_view> user;
  /// With its port.
  std::string_view host;
  std::string_view path;
  std::string_view query;
};

/// Whether two hexadecimal digits follow each `%`.
bool has_valid_escapes(std::string_view text);

/// `format: uri`, which is Go's `url.ParseRequestURI`. It knows no fragment.
std::optional<RequestUri> parse_request_uri(std::string_view text);

// The other formats that name something on a network, with the quirks of the Go functions behind them.
bool is_ipv4(std::string_view text);
bool is_ipv6(std::string_view text, Release release);
bool is_cidr(std::string_view text);
bool is_hostname(std::string_view text);
bool is_mailbox(std::string_view text, Release release);

}  // namespace crdgate
