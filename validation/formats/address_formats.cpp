#include "validation/formats/address_formats.hpp"

#include <algorithm>
#include <string>

#include <arpa/inet.h>
#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/fixed_pattern.hpp"

namespace crdgate {
namespace {

bool has(std::string_view text, char c) {
  return text.find(c) != std::string_view::npos;
}

std::string without_leading_zeros(std::string_view text) {
  static const FixedPattern zeros(R"(\b0+([[:xdigit:]]))");
  std::string result(text);
  RE2::GlobalReplace(&result, zeros.program(), R"(\1)");
  return result;
}

bool is_authority(std::string_view text) {
  static const FixedPattern user(R"((?:[\w\-.:~!$&'()*+,;=@]|%[[:xdigit:]]{2})*)");
  static const FixedPattern host(R"((?:[\w\-.:~!$&'()*+,;=\[\]<>"[:^ascii:]]|%25|%[89a-fA-F][[:xdigit:]])*)");
  static const FixedPattern bracketed(R"(\[.*\](?::\d*)?)");
  static const FixedPattern plain(R"([^:]*|.*:\d*)");
  if (const auto at = text.rfind('@'); at != std::string_view::npos) {
    if (!user(text.substr(0, at))) return false;
    text.remove_prefix(at + 1);
  }
  return host(text) && (text.starts_with('[') ? bracketed(text) : plain(text));
}

/// RFC 5322's mailbox as Go's net/mail reads it, with comments up to three deep.
std::string mailbox_pattern() {
  const std::string atom = R"([^\x00-\x20\x7f()<>\[\]:;@\\,".]+)";
  const std::string dotted = fmt::format(R"({0}(?:\.{0})*)", atom);
  const std::string quoted = R"((?:[^\x00-\x08\x0a-\x1f\x7f"\\]|\\[^\x00-\x08\x0a-\x1f\x7f]))";
  std::string comment = R"(\((?:[^()\\]|\\.)*\))";
  for (int depth = 1; depth < 3; ++depth) comment = fmt::format(R"(\((?:[^()\\]|\\.|{})*\))", comment);
  const std::string address =
      fmt::format(R"([ \t]*(?:{0}|"{1}+")@[ \t]*(?:{0}|\[[[:xdigit:].:]+\]))", dotted, quoted);
  const std::string phrase = fmt::format(R"((?:[ \t]*(?:{}|\.|"{}*"))+(?:[ \t]|{})*)", atom, quoted, comment);
  const std::string mailbox =
      fmt::format(R"((?:{0}|(?:{1})?[ \t]*<{0}>)(?:[ \t]|{2})*)", address, phrase, comment);
  return fmt::format(R"({0}|{1}:{0};(?:[ \t]|{2})*)", mailbox, phrase, comment);
}

}  // namespace

std::optional<IpAddress> parse_ip(std::string_view text) {
  IpAddress address{.is_v6 = has(text, ':')};
  if (has(text, '\0') ||
      inet_pton(address.is_v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), address.bytes.data()) != 1) {
    return std::nullopt;
  }
  return address;
}

bool is_ipv4(std::string_view text) {
  return has(text, '.') && parse_ip(without_leading_zeros(text));
}

bool is_ipv6(std::string_view text, Release release) {
  const bool sloppy = !release.has(Feature::short_ipv6_groups) && !has(text, '.');
  return has(text, ':') && parse_ip(sloppy ? without_leading_zeros(text) : std::string(text));
}

bool is_cidr(std::string_view text) {
  static const FixedPattern shape(R"(([^/]+)/(\d{1,3}))");
  std::string address;
  int length = 0;
  return shape(without_leading_zeros(text), &address, &length) && parse_ip(address) &&
         length <= (has(address, ':') ? 128 : 32);
}

bool is_hostname(std::string_view text) {
  static const FixedPattern shape(
      fmt::format(R"([{0}]-?[{0}]*|(?:[{0}]+(?:-+[{0}]+)*\.)+\pL\pL+)", R"(\d\pL\pS)"));
  return text.size() <= 255 && shape(text) &&
         std::ranges::all_of(split(text, '.'), [](std::string_view label) { return label.size() <= 63; });
}

bool has_valid_escapes(std::string_view text) {
  static const FixedPattern escaped(R"((?:[^%]|%[[:xdigit:]]{2})*)");
  return escaped(text);
}

std::optional<RequestUri> parse_request_uri(std::string_view text) {
  static const FixedPattern scheme(R"([a-zA-Z][a-zA-Z0-9+.-]*)");
  if (text == "*") return RequestUri{.path = text};
  if (std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; })) return std::nullopt;
  RequestUri uri;
  if (const auto mark = text.find('?'); mark != std::string_view::npos) {
    uri.query = text.substr(mark + 1);
    text = text.substr(0, mark);
  }
  if (!text.starts_with('/')) {
    uri.scheme = text.substr(0, text.find(':'));
    if (uri.scheme == text || !scheme(uri.scheme)) return std::nullopt;
    text.remove_prefix(uri.scheme.size() + 1);
    if (!text.starts_with('/')) return uri;
    if (text.starts_with("//")) {
      const std::string_view authority = text.substr(2, text.find('/', 2) - 2);
      if (!is_authority(authority)) return std::nullopt;
      const std::size_t at = authority.rfind('@');
      if (at != std::string_view::npos) uri.user = authority.substr(0, at);
      uri.host = authority.substr(at + 1);
      text.remove_prefix(2 + authority.size());
    }
  }
  uri.path = text;
  return has_valid_escapes(text) ? std::optional(uri) : std::nullopt;
}

bool is_mailbox(std::string_view text, Release release) {
  static const FixedPattern shape(mailbox_pattern());
  static const FixedPattern literal(R"(.*@[ \t]*\[([^\]]*)\]>?[ \t]*)");
  std::string address;
  return shape(text) &&
         (!literal(text, &address) || (release.has(Feature::email_domain_literals) && parse_ip(address)));
}

}  // namespace crdgate
