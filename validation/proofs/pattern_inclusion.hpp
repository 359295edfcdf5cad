#pragma once

#include <cstddef>
#include <string_view>

#include "validation/document/work_meter.hpp"
#include "validation/formats/pattern.hpp"

// Assumes: a search for the old, narrow pattern succeeded on a string.
// Concludes: a search for the new, wide pattern succeeds too, because a walk of both automata in step finds
// no string that only the narrow one accepts. Example: what matches `^[a-z]+$` also matches `^[a-z0-9]*$`.
namespace crdgate {

inline constexpr std::size_t longest_compared_pattern = 4096;
inline constexpr std::size_t most_inclusion_steps = 500'000;

/// Whether an unanchored search for `wide` succeeds on every string on which one for `narrow` does. False
/// also where that is not known: past the two limits above, or for a pattern that `parse_pattern` declines or
/// finds an opaque part in. Throws LimitExceeded if time is up.
bool pattern_includes(std::string_view wide, std::string_view narrow, Patterns& patterns, WorkMeter& meter);

}  // namespace crdgate
