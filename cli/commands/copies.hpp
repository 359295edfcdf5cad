#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "cli/input/manifests.hpp"

namespace crdgate {

/// The manifests of one CRD's name, in the order of the inputs.
using Copies = std::vector<const CrdManifest*>;

std::map<std::string_view, Copies> copies_by_name(const Manifests& manifests);

bool has_same_spec(const CrdManifest& a, const CrdManifest& b);

/// The copies that differ in their spec from all before them.
Copies distinct_copies(const Copies& copies);

/// The copy whose path ends in the most names of that of `manifest`. Of several, the one that shares the most
/// names with it anywhere.
const CrdManifest& copy_at_nearest_path(const Copies& copies, const CrdManifest& manifest);

/// "file:line:column".
std::string location_of(const CrdManifest& manifest);

}  // namespace crdgate
