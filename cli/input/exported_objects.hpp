#pragma once

#include <span>
#include <string>

#include "cli/input/manifests.hpp"

namespace crdgate {

/// Reads files that stand for all the objects that a cluster stores. Nothing in them is skipped: a file or a
/// document that is not read as objects is an error, and so is a sign that the export failed or was cut
/// short. Objects of other kinds than the `installed` CRDs define are normal, unless the kind looks misspelt.
Manifests read_exported_objects(std::span<const std::string> paths, std::span<const CrdManifest> installed);

}  // namespace crdgate
