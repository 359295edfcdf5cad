#pragma once

#include "validation/document/value.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/crd.hpp"
#include "validation/objects/prune.hpp"

namespace crdgate {

/// What the server discards whenever it decodes a resource at `version`: unknown fields, nulls that have no
/// place, and what does not belong in an embedded resource's metadata. Nothing, if the CRD preserves unknown
/// fields.
void prune_resource(Value& resource, const Crd& crd, const Version& version, const OnDrop& on_drop = {});

/// Fills in defaults, from the top down. Throws LimitExceeded if they add more than 16 MiB.
void apply_defaults(Value& value, const Schema& schema, WorkMeter& meter);

/// Prunes, and then fills in defaults, as the server does. A resource is validated only after this.
void normalize_resource(Value& resource, const Crd& crd, const Version& version, WorkMeter& meter,
                        const OnDrop& on_drop = {});

}  // namespace crdgate
