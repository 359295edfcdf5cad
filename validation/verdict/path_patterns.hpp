#pragma once

#include <span>
#include <string>
#include <string_view>

namespace crdgate {

/// A path as patterns see it: with a slash in front, which stands for the working folder.
std::string rooted_path(std::string_view path);

/// Whether a pattern matches the file or a folder above it. Patterns are shell wildcards in which `*` also
/// matches `/`. One may start at any folder of the path, unless it starts with `/`.
bool matches_any_file(std::span<const std::string> patterns, std::string_view path);

/// The pattern that matches this path alone.
std::string pattern_for_file(std::string_view path);

/// Whether `field` is the pattern's field or lies below it. In the pattern, `[*]` stands for any index.
bool is_within_pattern(std::string_view field, std::string_view pattern);

}  // namespace crdgate
