#pragma once

#include <cstddef>
#include <string_view>

#include "validation/document/work_meter.hpp"
#include "validation/formats/pattern.hpp"

namespace crdgate {

inline constexpr std::size_t longest_compared_pattern = 4096;
inline constexpr std::size_t most_inclusion_steps = 500'000;

/// Whether an unanchored search for `wide` succeeds on every string on which one for `narrow` does. False
/// also where that is not known: past the two limits above, or for a pattern that `parse_pattern` declines.
/// Throws LimitExceeded if time is up.
bool pattern_includes(std::string_view wide, std::string_view narrow, Patterns& patterns, WorkMeter& meter);

}  // namespace crdgate
