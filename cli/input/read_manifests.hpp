#pragma once

#include <span>
#include <string>

#include "cli/input/manifests.hpp"

namespace crdgate {

/// Reads files, the YAML and JSON files below folders, and `-`. One that cannot be read does not stop the
/// rest. Below a folder, Kustomize patches and Helm templates are skipped.
Manifests read_manifests(std::span<const std::string> paths, const InputOptions& options);

/// The CRDs that lie beside those of a rendered kustomization, and that no kustomization takes.
Manifests read_omitted_crds(const Manifests& rendered, InputOptions options);

/// Adds an error if there is no CRD and no error yet: a wrong path must not look like a pass.
void require_a_crd(Manifests& manifests, std::span<const std::string> paths);

/// `read_manifests`, and then `require_a_crd` unless the options allow empty inputs.
Manifests read_crd_manifests(std::span<const std::string> paths, const InputOptions& options);

/// For `--crds`, which must hold a CRD. Nothing is excluded there, since a folder of other projects' CRDs is
/// just what a user excludes from the checks.
Manifests read_schema_manifests(std::span<const std::string> paths, InputOptions options);

}  // namespace crdgate
