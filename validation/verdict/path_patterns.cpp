#include "validation/verdict/path_patterns.hpp"

#include <algorithm>

#include <fnmatch.h>

#include "validation/model/path.hpp"

namespace crdgate {
namespace {

bool matches_file(std::string pattern, const std::string& path) {
  // `a/**/b` also matches `a/b`.
  if (const auto any_folders = pattern.find("**/"); any_folders != std::string::npos) {
    if (matches_file(std::string(pattern).erase(any_folders, 3), path)) return true;
  }
  if (pattern.starts_with("./")) pattern.erase(0, 1);
  while (pattern.ends_with('/')) pattern.pop_back();
  if (!pattern.starts_with('/') && !pattern.starts_with('*')) pattern.insert(0, "*/");
  return fnmatch(pattern.c_str(), path.c_str(), FNM_LEADING_DIR) == 0;
}

}  // namespace

std::string rooted_path(std::string_view path) {
  return std::string(path.starts_with('/') ? "" : "/").append(path);
}

bool matches_any_file(std::span<const std::string> patterns, std::string_view path) {
  const std::string rooted = rooted_path(path);
  return !path.empty() && std::ranges::any_of(patterns, [&](const std::string& pattern) {
    return matches_file(pattern, rooted);
  });
}

std::string pattern_for_file(std::string_view path) {
  std::string pattern;
  for (const char c : rooted_path(path)) {
    if (std::string_view("*?[\\").find(c) != std::string_view::npos) pattern += '\\';
    pattern += c;
  }
  return pattern;
}

bool is_within_pattern(std::string_view field, std::string_view pattern) {
  constexpr std::string_view any_index = "[*]";
  for (auto at = pattern.find(any_index); at != std::string_view::npos; at = pattern.find(any_index)) {
    if (!field.starts_with(pattern.substr(0, at + 1))) return false;
    const auto end = field.find_first_not_of("0123456789*", at + 1);
    if (end == std::string_view::npos || field[end] != ']') return false;
    field.remove_prefix(end + 1);
    pattern.remove_prefix(at + any_index.size());
  }
  return is_within(field, pattern);
}

}  // namespace crdgate
