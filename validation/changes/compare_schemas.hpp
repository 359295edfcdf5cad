#pragma once

#include <memory>
#include <vector>

#include "validation/changes/change.hpp"
#include "validation/model/crd.hpp"
#include "validation/proofs/prover.hpp"

namespace crdgate {

struct SchemaDiff {
  /// Owns the nodes that the changes point at.
  std::unique_ptr<DiffNode> root;
  /// The differences that are not proved harmless.
  std::vector<Change> changes;
  /// The other differences, if they were asked for.
  std::vector<Change> harmless;
};

/// One paired walk for every difference that matters to an object kept under `before`. Throws LimitExceeded
/// past `max_findings` risky ones.
SchemaDiff compare_schemas(const Crd& old_crd, const Version& before, const Crd& new_crd,
                           const Version& after, Prover& prover, Detail detail = Detail::risky_changes);

}  // namespace crdgate
