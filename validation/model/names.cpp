#include "validation/model/names.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>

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

/// A version's stability, from 0 for alpha to 2, and its two numbers. Nothing if its name has no rank.
std::optional<std::array<std::int64_t, 3>> rank_of_version(std::string_view name) {
  const auto take_word = [&](std::string_view word) {
    const bool is_there = name.starts_with(word);
    if (is_there) name.remove_prefix(word.size());
    return is_there;
  };
  const auto take_number = [&](std::int64_t& number) {
    const auto [end, error] = std::from_chars(name.begin(), name.end(), number);
    const bool is_there = error == std::errc() && !name.starts_with('-');
    name = {end, name.end()};
    return is_there;
  };
  std::int64_t major = 0;
  std::int64_t minor = 0;
  if (!take_word("v") || !take_number(major)) return std::nullopt;
  const std::int64_t stability = take_word("alpha") ? 0 : take_word("beta") ? 1 : 2;
  if ((stability < 2 && !take_number(minor)) || !name.empty()) return std::nullopt;
  return std::array{stability, major, minor};
}

}  // namespace

bool is_ranked_version(std::string_view name) {
  return rank_of_version(name).has_value();
}

bool is_preferred_to(std::string_view version, std::string_view other) {
  const auto rank = rank_of_version(version);
  const auto other_rank = rank_of_version(other);
  return rank || other_rank ? rank > other_rank : version < other;
}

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
