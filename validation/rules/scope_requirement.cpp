#include "validation/rules/scope_requirement.hpp"

#include <algorithm>

#include <fnmatch.h>

namespace crdgate {

bool matches_any(std::span<const std::string> patterns, std::string_view text) {
  const std::string subject(text);
  return subject.find('\0') == std::string::npos &&
         std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return pattern == subject || fnmatch(pattern.c_str(), subject.c_str(), FNM_NOESCAPE) == 0;
         });
}

}  // namespace crdgate
