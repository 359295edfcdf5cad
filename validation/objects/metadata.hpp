#pragma once

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {

/// What the server demands of any ObjectMeta at `path`, whatever the kind: labels, annotations and their
/// total size, finalizers and owner references. Names are left to the caller, since their rules differ by
/// kind.
Violations check_metadata(const Value& metadata, const Path& path);

/// That each member is of the type that ObjectMeta gives it. It adds no causes: the server refuses such a
/// request as it decodes it.
void check_metadata_types(const Value& metadata, const Path& path, ViolationSink& sink);

/// Both of the above.
void check_object_meta(const Value& metadata, const Path& path, ViolationSink& sink);

/// What a create demands of a custom resource's `name`, `generateName` and `namespace`.
void check_resource_name(const Value& resource, ViolationSink& sink);

/// An object that is being deleted may not gain a finalizer.
void check_new_finalizers(const Value& metadata, const Value& old_metadata, ViolationSink& sink);

/// What the server demands of an embedded resource's `apiVersion`, `kind` and `metadata`.
void check_embedded_resource(const Value& resource, const Path& path, ViolationSink& sink);

}  // namespace crdgate
