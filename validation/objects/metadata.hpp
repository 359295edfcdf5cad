#pragma once

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {

/// What the server demands of any ObjectMeta at `path`, whatever the kind: labels, annotations and their
/// total size, finalizers and owner references. Names are left to the caller, since their rules differ by
/// kind.
Violations check_metadata(const Value& metadata, const Path& path);

/// What `check_metadata` checks, and that each member is of the type that ObjectMeta gives it.
void check_object_meta(const Value& metadata, const Path& path, ViolationSink& sink);

/// What the server demands of an embedded resource's `apiVersion`, `kind` and `metadata`.
void check_embedded_resource(const Value& resource, const Path& path, ViolationSink& sink);

}  // namespace crdgate
