#pragma once

#include <memory>
#include <vector>

#include "validation/changes/change.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

struct SchemaDiff {
  /// Owns the nodes that the changes point at.
  std::unique_ptr<DiffNode> root;
  std::vector<Change> changes;
};

/// One paired walk for every difference that is not provably harmless to an object kept under `before`.
/// Throws LimitExceeded past `max_findings` of them.
SchemaDiff compare_schemas(const Crd& old_crd, const Version& before, const Crd& new_crd,
                           const Version& after, WorkMeter& meter);

}  // namespace crdgate
