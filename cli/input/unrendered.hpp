#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/input/manifests.hpp"

namespace crdgate {

/// Finds the files at the paths whose effect on CRDs is not seen: templates, packed subcharts, kustomizations
/// and hidden files. `manifests` is what was read there.
std::vector<UnrenderedFile> find_unrendered(std::span<const std::string> paths, const InputOptions& options,
                                            const Manifests& manifests);

/// An error for each unrendered file that has no equal on the other side, and so may hide a change of a CRD.
std::vector<InputError> unrendered_changes(const Manifests& before, const Manifests& after);

/// An error for each unrendered file, for a comparison with a cluster, where no file can be shown to be
/// unchanged.
std::vector<InputError> unrendered_crds(const Manifests& manifests);

}  // namespace crdgate
