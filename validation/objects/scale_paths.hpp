#pragma once

#include "validation/model/crd.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {

/// What the scale subresource demands of the values at its paths.
void check_scale_paths(const Value& resource, const Scale& scale, ViolationSink& sink);
/// The same for the paths under `status`.
void check_status_scale_paths(const Value& resource, const Scale& scale, ViolationSink& sink);

}  // namespace crdgate
