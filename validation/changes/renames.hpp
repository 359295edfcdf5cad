#pragma once

#include <map>
#include <string_view>

#include "validation/model/schema.hpp"

namespace crdgate {

/// The new name of each renamed property, by its old one.
using Renames = std::map<std::string_view, std::string_view>;

/// For each property that `after` lacks, the new property that looks like its successor, if one does.
Renames find_renames(const Schema& before, const Schema& after);

}  // namespace crdgate
