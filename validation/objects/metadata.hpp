#pragma once

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate {

/// What the server demands of any ObjectMeta at `path`, whatever the kind: labels, annotations and their
/// total size, finalizers and owner references. Names are left to the caller, since their rules differ by
/// kind.
Violations check_metadata(const Value& metadata, const Path& path);

}  // namespace crdgate
