#pragma once

#include <string>

#include "validation/model/crd.hpp"

namespace crdgate {

/// `NAMESPACE/NAME` of the release that Helm has marked as an object's owner, or empty.
std::string helm_release_of(const Value& metadata);

/// Whether Helm leaves the CRD installed when its release no longer holds it.
bool is_kept_by_helm(const Crd& crd);

/// A hook is applied beside a release, and is no part of it.
bool is_helm_hook(const Crd& crd);

}  // namespace crdgate
