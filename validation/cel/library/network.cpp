#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/cel/library/library.hpp"
#include "validation/formats/address_formats.hpp"
#include "validation/formats/go_errors.hpp"

namespace crdgate::cel {
namespace {

/// A CIDR, or an IP with all its bits.
struct Network final : Opaque {
  Network(const IpAddress& ip, int bits) : address(ip), length(bits) {}

  Value equals(const Opaque& other) const override {
    const auto& right = static_cast<const Network&>(other);
    return Value::boolean(address == right.address && length == right.length);
  }

  IpAddress address;
  int length;
};

int bits_of(const IpAddress& address) {
  return address.is_v6 ? 128 : 32;
}

IpAddress masked(IpAddress address, int length) {
  for (std::uint8_t& byte : address.bytes) {
    byte &= static_cast<std::uint8_t>(0xFF00U >> std::clamp(length, 0, 8));
    length -= 8;
  }
  return address;
}

bool holds(const Network& outer, const Network& inner) {
  return outer.length <= inner.length &&
         masked(outer.address, outer.length) == masked(inner.address, outer.length);
}

std::optional<Network> parse_address(std::string_view text) {
  const auto address = parse_ip(text);
  if (!address) return std::nullopt;
  const IpAddress mapped_ipv4{.bytes = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF}, .is_v6 = true};
  if (masked(*address, 96) == mapped_ipv4) return std::nullopt;
  return Network(*address, bits_of(*address));
}

std::optional<Network> parse_network(std::string_view text) {
  const std::size_t slash = text.rfind('/');
  auto network = slash != std::string_view::npos ? parse_address(text.substr(0, slash)) : std::nullopt;
  if (!network) return std::nullopt;
  const std::string_view digits = text.substr(slash + 1);
  std::uint8_t length = 0;
  std::from_chars(digits.begin(), digits.end(), length);
  if (digits != fmt::to_string(int{length}) || length > network->length) return std::nullopt;
  network->length = length;
  return network;
}

/// RFC 5952. `inet_ntop` would write some IPv6 addresses with a dotted end.
std::string address_text(const IpAddress& address) {
  const auto& bytes = address.bytes;
  if (!address.is_v6) return fmt::format("{}.{}.{}.{}", bytes[0], bytes[1], bytes[2], bytes[3]);
  std::array<unsigned, 8> groups{};
  for (std::size_t i = 0; i < groups.size(); ++i)
    groups.at(i) = (bytes.at(2 * i) * 256U) + bytes.at((2 * i) + 1);
  for (int run = 8; run >= 2; --run) {
    const auto zeros = std::ranges::search_n(groups, run, 0U);
    if (zeros.empty()) continue;
    return fmt::format("{:x}::{:x}", fmt::join(groups.begin(), zeros.begin(), ":"),
                       fmt::join(zeros.end(), groups.end(), ":"));
  }
  return fmt::format("{:x}", fmt::join(groups, ":"));
}

const Network& network_of(const Value& value) {
  return opaque_cast<Network>(value);
}

std::string server_words_for_network(std::string_view text, Kind kind) {
  const std::string error = kind == Kind::ip ? go_address_error(text) : go_prefix_error(text);
  const std::string quoted = go_quoted(text);
  const std::string mapped = fmt::format("IPv4-mapped IPv6 address {} is not allowed", quoted);
  if (kind == Kind::cidr) {
    const std::string prefix = "network address parse error during conversion from string: ";
    return prefix + (error.empty() ? mapped : prefix + error);
  }
  if (!error.empty())
    return fmt::format("IP Address {} parse error during conversion from string: {}", quoted, error);
  return text.find('%') != std::string_view::npos
             ? fmt::format("IP address {} with zone value is not allowed", quoted)
             : mapped;
}

/// An IP or a CIDR, from itself or from a string.
template <Kind Of>
Value to_network(Runtime& runtime, const Value& value) {
  if (value.is(Of)) return value;
  const auto network = Of == Kind::ip ? parse_address(value.text()) : parse_network(value.text());
  return network ? make_opaque(runtime, Of, *network)
                 : malformed(runtime, value.text(), Of == Kind::ip ? "an IP address" : "a CIDR",
                             server_words_for_network(value.text(), Of));
}

template <Kind Of>
Value network_contains(Call call) {
  const Value inner = to_network<Of>(call.runtime, call[1]);
  // The server loses the cause if the argument is no IP address.
  if (inner.is_error() && Of == Kind::ip) return Value::error(inner.text(), "no such overload");
  return inner.is_error() ? inner : Value::boolean(holds(network_of(call[0]), network_of(inner)));
}

bool is_in(Call call, std::initializer_list<std::string_view> networks) {
  return std::ranges::any_of(
      networks, [&](std::string_view one) { return holds(*parse_network(one), network_of(call[0])); });
}

void add_address_tests(FunctionTable& table, Since since) {
  const auto add = [&](std::string_view name, Implementation run) {
    table.add(fmt::format("IP.{}() -> bool", name), since, unit_price, run);
  };
  add("isUnspecified", [](Call c) { return Value::boolean(is_in(c, {"0.0.0.0/32", "::/128"})); });
  add("isLoopback", [](Call c) { return Value::boolean(is_in(c, {"127.0.0.0/8", "::1/128"})); });
  add("isLinkLocalUnicast", [](Call c) { return Value::boolean(is_in(c, {"169.254.0.0/16", "fe80::/10"})); });
  add("isLinkLocalMulticast", [](Call c) {
    const bool has_link_scope = network_of(c[0]).address.bytes[1] % 16 == 2;
    return Value::boolean(is_in(c, {"224.0.0.0/24"}) || (is_in(c, {"ff00::/8"}) && has_link_scope));
  });
  add("isGlobalUnicast", [](Call c) {
    return Value::boolean(!is_in(c, {"0.0.0.0/32", "255.255.255.255/32", "127.0.0.0/8", "169.254.0.0/16",
                                     "224.0.0.0/4", "::/127", "fe80::/10", "ff00::/8"}));
  });
}

/// The server prices a CIDR by the bytes of its prefix, and estimates 16.
template <Kind Of>
std::uint64_t containment_cost(std::uint64_t prefix_bytes) {
  return traversal(2 * prefix_bytes) + (Of == Kind::cidr ? traversal(prefix_bytes) + 1 : 0);
}

template <Kind Of, bool FromString>
constexpr Price containment_price{
    [](const CallSite& site) {
      return CallEstimate{plus(containment_cost<Of>(16), FromString ? traversal(site.max(1)) : 0)};
    },
    [](Call c) {
      return containment_cost<Of>((network_of(c[0]).length + 7) / 8) +
             (FromString ? traversal(size_of(c.runtime, c[1])) : 0);
    }};

}  // namespace

void add_network(FunctionTable& table) {
  constexpr Since since{31};
  const auto add = [&](const char* signature, Price price, Implementation run) {
    table.add(signature, since, price, run);
  };
  add("isIP(string) -> bool", parsing_price,
      [](Call c) { return Value::boolean(parse_address(c[0].text()).has_value()); });
  add("isCIDR(string) -> bool", parsing_price,
      [](Call c) { return Value::boolean(parse_network(c[0].text()).has_value()); });
  add("ip(string) -> IP", parsing_price, [](Call c) { return to_network<Kind::ip>(c.runtime, c[0]); });
  add("cidr(string) -> CIDR", parsing_price, [](Call c) { return to_network<Kind::cidr>(c.runtime, c[0]); });
  add("ip.isCanonical(string) -> bool",
      {[](const CallSite& site) { return CallEstimate{scaled(site.max(0), 0.2)}; }, two_passes}, [](Call c) {
        const Value ip = to_network<Kind::ip>(c.runtime, c[0]);
        return ip.is_error() ? ip : Value::boolean(address_text(network_of(ip).address) == c[0].text());
      });
  add("string(IP) -> string", unit_price,
      [](Call c) { return c.runtime.string(address_text(network_of(c[0]).address)); });
  add("string(CIDR) -> string", unit_price, [](Call c) {
    return c.runtime.string(
        fmt::format("{}/{}", address_text(network_of(c[0]).address), network_of(c[0]).length));
  });
  add("IP.family() -> int", unit_price,
      [](Call c) { return Value::integer(network_of(c[0]).address.is_v6 ? 6 : 4); });
  add_address_tests(table, since);
  add("CIDR.containsIP(IP) -> bool", containment_price<Kind::ip, false>, network_contains<Kind::ip>);
  add("CIDR.containsIP(string) -> bool", containment_price<Kind::ip, true>, network_contains<Kind::ip>);
  add("CIDR.containsCIDR(CIDR) -> bool", containment_price<Kind::cidr, false>, network_contains<Kind::cidr>);
  add("CIDR.containsCIDR(string) -> bool", containment_price<Kind::cidr, true>, network_contains<Kind::cidr>);
  add("CIDR.prefixLength() -> int", unit_price,
      [](Call c) { return Value::integer(network_of(c[0]).length); });
  add("CIDR.ip() -> IP", unit_price, [](Call c) {
    const IpAddress& address = network_of(c[0]).address;
    return make_opaque(c.runtime, Kind::ip, Network(address, bits_of(address)));
  });
  add("CIDR.masked() -> CIDR", unit_price, [](Call c) {
    const Network& network = network_of(c[0]);
    return make_opaque(c.runtime, Kind::cidr,
                       Network(masked(network.address, network.length), network.length));
  });
}

}  // namespace crdgate::cel
