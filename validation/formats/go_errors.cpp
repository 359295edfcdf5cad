#include "validation/formats/go_errors.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include "validation/formats/address_formats.hpp"
#include "validation/formats/fixed_pattern.hpp"
#include "validation/formats/go_text.hpp"

namespace crdgate {
namespace {

constexpr std::string_view decimal_digits = "0123456789";
constexpr std::string_view hex_digits = "0123456789abcdefABCDEF";

std::string_view leading(std::string_view text, std::string_view alphabet) {
  return text.substr(0, text.find_first_not_of(alphabet));
}

/// Past the range of an int, the largest one.
int decimal_value(std::string_view digits) {
  int number = INT32_MAX;
  std::from_chars(digits.begin(), digits.end(), number);
  return number;
}

/// In a host, only `%` itself and what is beyond ASCII may be escaped.
std::string unescaping_error(std::string_view text, bool is_host) {
  static const FixedPattern host_character(R"([\w\-.:~!$&'()*+,;=\[\]<>"%])");
  for (std::size_t i = 0; i < text.size(); ++i) {
    const std::string_view escape = text.substr(i, 3);
    if (text[i] == '%' &&
        (leading(escape.substr(1), hex_digits).size() < 2 || (is_host && escape[1] < '8' && escape != "%25")))
      return "invalid URL escape " + go_quoted(escape);
    if (is_host && static_cast<unsigned char>(text[i]) < 0x80 && !host_character(text.substr(i, 1)))
      return fmt::format("invalid character {} in host name", go_quoted(text.substr(i, 1)));
  }
  return "";
}

std::string authority_error(std::string_view authority) {
  static const FixedPattern user_info(R"([\w\-.:~!$&'()*+,;=%@]*)");
  const std::size_t at = authority.rfind('@');
  const std::string_view host = authority.substr(at + 1);
  if (host.starts_with('[') && host.find(']') == std::string_view::npos) return "missing ']' in host";
  const std::string_view port =
      host.substr(host.starts_with('[') ? host.rfind(']') + 1 : std::min(host.size(), host.rfind(':')));
  if (!port.empty() && (port.front() != ':' || leading(port.substr(1), decimal_digits) != port.substr(1)))
    return fmt::format("invalid port {} after host", go_quoted(port));
  if (std::string error = unescaping_error(host, true); !error.empty() || at == std::string_view::npos)
    return error;
  const std::string_view credentials = authority.substr(0, at);
  if (!user_info(credentials)) return "net/url: invalid userinfo";
  const std::string error = unescaping_error(credentials.substr(0, credentials.find(':')), false);
  return error.empty() ? unescaping_error(credentials, false) : error;
}

std::string url_error_detail(std::string_view text) {
  static const FixedPattern scheme(R"([a-zA-Z][a-zA-Z0-9+.-]*)");
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }))
    return "net/url: invalid control character in URL";
  if (text.empty()) return "empty url";
  if (text.starts_with(':')) return "missing protocol scheme";
  std::string_view rest = text.substr(0, text.find('?'));
  if (!rest.starts_with('/')) {
    const std::size_t colon = rest.find(':');
    if (colon == std::string_view::npos || !scheme(rest.substr(0, colon))) return "invalid URI for request";
    rest.remove_prefix(colon + 1);
  }
  if (rest.starts_with("//") && !text.starts_with("///")) {
    if (std::string error = authority_error(rest.substr(2, rest.find('/', 2) - 2)); !error.empty())
      return error;
  }
  if (std::string error = unescaping_error(rest, false); !error.empty()) return error;
  return unescaping_error(text.substr(std::min(text.size(), text.find('#'))), false);
}

std::string at_rest(std::string_view error, std::string_view rest) {
  return fmt::format("{} (at {})", error, go_quoted(rest));
}

std::string ipv4_error(std::string_view rest) {
  for (int field = 1;; ++field) {
    const std::string_view digits = leading(rest, decimal_digits);
    if (digits.size() > 1 && digits.front() == '0') return "IPv4 field has octet with leading zero";
    if (!digits.empty() && decimal_value(digits) > 255) return "IPv4 field has value >255";
    rest.remove_prefix(digits.size());
    if (rest.empty()) return field < 4 ? "IPv4 address too short" : "";
    if (rest.front() != '.') return at_rest("unexpected character", rest);
    if (digits.empty() || rest.size() == 1) return at_rest("IPv4 field must have at least one digit", rest);
    if (field == 4) return "IPv4 address too long";
    rest.remove_prefix(1);
  }
}

/// `rest` has no zone.
std::string ipv6_error(std::string_view rest) {
  bool has_gap = rest.starts_with("::");
  if (has_gap) rest.remove_prefix(2);
  int groups = 0;
  while (groups < 8 && !(has_gap && rest.empty())) {
    const std::size_t digits = leading(rest, hex_digits).size();
    if (digits > 4) return at_rest("each group must have 4 or less digits", rest);
    if (digits == 0) return at_rest("each colon-separated field must have at least one digit", rest);
    if (rest.substr(digits).starts_with('.')) {
      if (!has_gap && groups != 6)
        return at_rest("embedded IPv4 address must replace the final 2 fields of the address", rest);
      if (groups > 6)
        return at_rest("too many hex fields to fit an embedded IPv4 at the end of the address", rest);
      if (std::string error = ipv4_error(rest); !error.empty()) return error;
      groups += 2;
      rest = "";
      break;
    }
    ++groups;
    rest.remove_prefix(digits);
    if (rest.empty()) break;
    if (rest.front() != ':') return at_rest("unexpected character, want colon", rest);
    if (rest.size() == 1) return at_rest("colon must be followed by more characters", rest);
    rest.remove_prefix(1);
    if (rest.front() != ':') continue;
    if (has_gap) return at_rest("multiple :: in address", rest);
    has_gap = true;
    rest.remove_prefix(1);
  }
  if (!rest.empty()) return at_rest("trailing garbage after address", rest);
  if (groups < 8) return has_gap ? "" : "address string too short";
  return has_gap ? "the :: must expand to at least one field of zeros" : "";
}

std::string address_error_detail(std::string_view text) {
  const std::size_t mark = text.find_first_of(".:%");
  if (mark == std::string_view::npos) return "unable to parse IP";
  if (text[mark] == '%') return "missing IPv6 address";
  if (text[mark] == '.') return ipv4_error(text);
  const std::size_t zone = text.find('%');
  return zone == text.size() - 1 ? "zone must be a non-empty string" : ipv6_error(text.substr(0, zone));
}

std::string prefix_error_detail(std::string_view text) {
  static const FixedPattern plain_number(R"(0|[1-9]\d{0,17})");
  const std::size_t slash = text.rfind('/');
  if (slash == std::string_view::npos) return "no '/'";
  const std::string_view address = text.substr(0, slash);
  const std::string_view bits = text.substr(slash + 1);
  if (std::string error = go_address_error(address); !error.empty()) return error;
  const auto ip = parse_ip(address);
  if (!ip) return "IPv6 zones cannot be present in a prefix";
  if (!plain_number(bits)) return "bad bits after slash: " + go_quoted(bits);
  return decimal_value(bits) > (ip->is_v6 ? 128 : 32) ? "prefix length out of range" : "";
}

}  // namespace

std::string go_url_error(std::string_view text) {
  return fmt::format("parse {}: {}", go_quoted(text), url_error_detail(text));
}

std::string go_address_error(std::string_view text) {
  const std::string detail = address_error_detail(text);
  return detail.empty() ? "" : fmt::format("ParseAddr({}): {}", go_quoted(text), detail);
}

std::string go_prefix_error(std::string_view text) {
  const std::string detail = prefix_error_detail(text);
  return detail.empty() ? "" : fmt::format("netip.ParsePrefix({}): {}", go_quoted(text), detail);
}

std::string go_url_base64_error(std::string_view text) {
  const auto* stop = std::ranges::find_if_not(
      text, [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; });
  const std::size_t taken = stop - text.begin();
  return fmt::format("illegal base64 data at input byte {}",
                     stop == text.end() ? taken - (taken % 4) : taken);
}

std::string go_time_error(std::string_view text, std::string_view layout) {
  std::string_view rest = text;
  for (std::string_view unread = layout; !unread.empty();) {
    const std::string_view number = leading(unread, decimal_digits);
    const std::string_view element = number.empty() ? unread.substr(0, 1) : number;
    if (number.empty() ? !rest.starts_with(element) : leading(rest, decimal_digits).size() < number.size()) {
      return fmt::format("parsing time {} as {}: cannot parse {} as {}", go_quoted(text), go_quoted(layout),
                         go_quoted(rest), go_quoted(element));
    }
    rest.remove_prefix(element.size());
    unread.remove_prefix(element.size());
  }
  return fmt::format("parsing time {}: {}", go_quoted(text),
                     rest.empty() ? "day out of range" : "extra text: " + go_quoted(rest));
}

}  // namespace crdgate
