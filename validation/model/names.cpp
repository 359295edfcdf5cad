#include "validation/model/names.hpp"

#include <algorithm>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_label = 63;
constexpr std::size_t longest_subdomain = 253;

bool is_lower_or_digit(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

bool is_letter_or_digit(char c) {
  return is_lower_or_digit(c) || (c >= 'A' && c <= 'Z');
}

bool is_word(std::string_view text, bool (*is_letter)(char), std::string_view inner) {
  return !text.empty() && is_letter(text.front()) && is_letter(text.back()) &&
         std::ranges::all_of(text,
                             [&](char c) { return is_letter(c) || inner.find(c) != std::string_view::npos; });
}

bool is_dns_part(std::string_view text) {
  return is_word(text, is_lower_or_digit, "-");
}

}  // namespace

bool is_host_label(std::string_view text) {
  return text.size() <= longest_label && is_dns_part(text);
}

bool is_dns_label(std::string_view text) {
  return is_host_label(text) && text.front() >= 'a';
}

bool is_dns_subdomain(std::string_view text) {
  return text.size() <= longest_subdomain && std::ranges::all_of(split(text, '.'), is_dns_part);
}

bool is_label_word(std::string_view text) {
  return text.size() <= longest_label && is_word(text, is_letter_or_digit, "-_.");
}

bool is_qualified_name(std::string_view text) {
  const auto slash = text.find('/');
  if (slash == std::string_view::npos) return is_label_word(text);
  return is_dns_subdomain(text.substr(0, slash)) && is_label_word(text.substr(slash + 1));
}

}  // namespace crdgate
