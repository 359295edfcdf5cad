#pragma once

#include <span>
#include <string>
#include <string_view>

#include "validation/changes/change.hpp"

namespace crdgate {

/// The old and the new value of a risky change, in full. The text does not depend on descriptions, on
/// messages, on layout, or on whether the CRDs were read from files or from an API server.
std::string values_of(const Change& change);

/// Names one risky change of one CRD, in 16 hexadecimal digits. Users keep these in their policies, so what
/// goes into it, and into `values_of`, must never change.
std::string fingerprint_of(std::string_view crd, const Change& change);
/// The same for differences that are accepted only together.
std::string fingerprint_of(std::string_view crd, std::span<const Change* const> parts);

bool is_fingerprint(std::string_view text);

}  // namespace crdgate
