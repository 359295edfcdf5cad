#pragma once

#include <memory>
#include <vector>

#include "validation/changes/compare_schemas.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

/// One way in which stored objects meet the new CRD: under one version before, and under another afterwards.
struct VersionPair {
  enum class Kind {
    /// Clients use the objects at `after`, so they are pruned and validated.
    in_use,
    /// The objects are stored at `after`, so they are only pruned.
    stored,
    /// The objects are pruned only if a client writes them through `after`.
    written_through,
    /// `before` is no longer served, or is removed. Only the objects' metadata can tell who still uses it.
    ended,
  };

  const Version* before;
  /// Null for a version that is removed.
  const Version* after;
  Kind kind;
  /// Never without changes.
  SchemaDiff diff;
};

/// The pairs that one list of the objects serves.
struct PlannedScan {
  /// Whether its pairs are of the kind `ended`. Those have a scan of their own.
  bool reads_only_metadata() const { return pairs.front().kind == VersionPair::Kind::ended; }

  /// The version of the stored CRD to list at. Null if none that is served would do.
  const Version* read_at;
  std::vector<VersionPair> pairs;
};

/// Everything that an update changes and that is not provably harmless.
struct Plan {
  /// What the rest points into, so that a plan can outlive its request.
  std::unique_ptr<const Crd> stored;
  std::unique_ptr<const Crd> proposed;
  std::vector<PlannedScan> scans;
  /// Changes that no stored object can settle: they only change behaviour, or are to a version that holds
  /// none.
  std::vector<Change> unscanned;
  bool stops_serving = false;
};

/// Throws LimitExceeded.
Plan plan_update(const Crd& stored, const Crd& proposed, WorkMeter& meter);

}  // namespace crdgate
