#include "validation/formats/formats.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/address_formats.hpp"
#include "validation/formats/fixed_pattern.hpp"
#include "validation/formats/time_formats.hpp"
#include "validation/model/names.hpp"

namespace crdgate {
namespace {

bool is_uuid(std::string_view text, char version) {
  static const FixedPattern shape(
      R"((?i)[\da-f]{8}-?[\da-f]{4}-?([\da-f])[\da-f]{3}-?([\da-f])[\da-f]{3}-?[\da-f]{12})");
  char found = 0;
  char variant = 0;
  if (!shape(text, &found, &variant)) return false;
  return version == 0 || (found == version && (version == '3' || std::string_view("89abAB").find(variant) !=
                                                                     std::string_view::npos));
}

bool is_isbn(std::string_view text, std::size_t length) {
  static const FixedPattern shape(R"(\d{9}[\dX]|\d{13})");
  std::string digits(text);
  std::erase_if(digits,
                [](char c) { return std::string_view(" \t\n\f\r-").find(c) != std::string_view::npos; });
  if (digits.size() != length || !shape(digits)) return false;
  std::size_t sum = 0;
  for (std::size_t i = 0; i < length; ++i) {
    const std::size_t weight = length == 10 ? i + 1 : 1 + (2 * (i % 2));
    sum += weight * (digits[i] == 'X' ? 10 : digits[i] - '0');
  }
  return sum % (length == 10 ? 11 : 10) == 0;
}

bool is_credit_card(std::string_view text) {
  static const FixedPattern issued(
      R"(4\d{12}(?:\d{3})?|(?:5[1-5]|65|35)\d{14}|6011\d{12}|3[47]\d{13}|(?:2131|1800)\d{11}|3(?:0[0-5]|[68]\d)\d{11})");
  std::string digits(text);
  std::erase_if(digits, [](char c) { return c < '0' || c > '9'; });
  if (!issued(digits)) return false;
  int luhn = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int digit = (digits[digits.size() - 1 - i] - '0') * (i % 2 == 0 ? 1 : 2);
    luhn += digit > 9 ? digit - 9 : digit;
  }
  return luhn % 10 == 0;
}

bool is_base64(std::string_view text) {
  static const FixedPattern shape(R"([A-Za-z\d+/]+={0,2})");
  return text.size() % 4 == 0 && shape(text);
}

bool is_mac(std::string_view text) {
  static const FixedPattern shape(
      R"((?i)[\da-f]{2}(?:(?::[\da-f]{2})+|(?:-[\da-f]{2})+)|[\da-f]{4}(?:\.[\da-f]{4})+)");
  const auto digits = std::ranges::count_if(text, [](unsigned char c) { return std::isxdigit(c) != 0; });
  return (digits == 12 || digits == 16 || digits == 40) && shape(text);
}

bool is_object_id(std::string_view text) {
  static const FixedPattern shape("[[:xdigit:]]{24}");
  return shape(text);
}

bool is_ssn(std::string_view text) {
  static const FixedPattern shape(R"(\d{3}[- ]\d\d[- ]\d{4})");
  return shape(text);
}

bool is_hex_colour(std::string_view text) {
  static const FixedPattern shape("#?(?:[[:xdigit:]]{3}){1,2}");
  return shape(text);
}

bool is_rgb_colour(std::string_view text) {
  static const FixedPattern shape(
      fmt::format(R"(rgb\({0},{0},{0}\))", R"(\s*(?:[1-9]?\d|1\d\d|2[0-4]\d|25[0-5])\s*)"));
  return shape(text);
}

/// `Test` gives a bool, or what it has parsed.
template <auto Test>
bool in_any_release(std::string_view text, Release /*release*/) {
  return static_cast<bool>(Test(text));
}

struct Format {
  std::string_view name;
  bool (*holds)(std::string_view, Release);
  Release known_since{0};
};

constexpr std::array<Format, 25> formats{{
    {"bsonobjectid", in_any_release<is_object_id>},
    {"byte", in_any_release<is_base64>},
    {"cidr", in_any_release<is_cidr>},
    {"creditcard", in_any_release<is_credit_card>},
    {"date", in_any_release<parse_date>},
    {"date-time", in_any_release<is_date_time>},
    {"duration", in_any_release<parse_duration_format>},
    {"email", is_mailbox},
    {"hexcolor", in_any_release<is_hex_colour>},
    {"hostname", in_any_release<is_hostname>},
    {"ipv4", in_any_release<is_ipv4>},
    {"ipv6", is_ipv6},
    {"isbn", [](std::string_view text, Release) { return is_isbn(text, 10) || is_isbn(text, 13); }},
    {"isbn10", [](std::string_view text, Release) { return is_isbn(text, 10); }},
    {"isbn13", [](std::string_view text, Release) { return is_isbn(text, 13); }},
    {"k8s-long-name", in_any_release<is_dns_subdomain>, Release::first_with(Feature::name_formats)},
    {"k8s-short-name", in_any_release<is_host_label>, Release::first_with(Feature::name_formats)},
    {"mac", in_any_release<is_mac>},
    {"rgbcolor", in_any_release<is_rgb_colour>},
    {"ssn", in_any_release<is_ssn>},
    {"uri", in_any_release<parse_request_uri>},
    {"uuid", [](std::string_view text, Release) { return is_uuid(text, 0); }},
    {"uuid3", [](std::string_view text, Release) { return is_uuid(text, '3'); }},
    {"uuid4", [](std::string_view text, Release) { return is_uuid(text, '4'); }},
    {"uuid5", [](std::string_view text, Release) { return is_uuid(text, '5'); }},
}};

bool equal_but_for_hyphens(std::string_view a, std::string_view b) {
  while (true) {
    while (a.starts_with('-')) a.remove_prefix(1);
    while (b.starts_with('-')) b.remove_prefix(1);
    if (a.empty() || b.empty() || a.front() != b.front()) return a.empty() && b.empty();
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
}

const Format* known_format(std::string_view name, Release release) {
  const auto* found =
      std::ranges::find_if(formats, [&](const Format& one) { return equal_but_for_hyphens(one.name, name); });
  return found != formats.end() && found->known_since <= release ? found : nullptr;
}

}  // namespace

bool is_checked_format(std::string_view format, Release release) {
  // Resources are held to what the release before knew, so that a cluster can be rolled back.
  return known_format(format, release.previous()) != nullptr;
}

bool is_checked_in_defaults(std::string_view format, Release release) {
  return known_format(format, release) != nullptr;
}

std::span<const std::string_view> checked_format_names() {
  static constexpr auto names = [] {
    std::array<std::string_view, formats.size()> all;
    std::ranges::transform(formats, all.begin(), &Format::name);
    return all;
  }();
  return names;
}

bool has_format(std::string_view text, std::string_view format, Release release) {
  const Format* known = known_format(format, release);
  return known == nullptr || known->holds(text, release);
}

}  // namespace crdgate
