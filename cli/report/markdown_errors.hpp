#pragma once

#include <cstddef>
#include <string>

#include "cli/report/results.hpp"

namespace crdgate::markdown {

/// The errors of a comparison, under one heading, in about `room` bytes at most. Empty if there are none.
std::string errors_of(const Results& results, std::size_t room);

}  // namespace crdgate::markdown
