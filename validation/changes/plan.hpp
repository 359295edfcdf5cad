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
    /// Clients use the objects at `after`.
    in_use,
    /// The objects are stored at `after`.
    stored,
    /// kubectl writes through `after` unless it is told another version.
    preferred,
    /// Objects meet `after` only if a client chooses to write them through it.
    written_through,
    /// Storage moves from `before` to `after`, and the conversion webhook converts each object on its next
    /// write.
    converted,
    /// `before` is no longer served, or is removed. Only the objects' metadata can tell who still uses it.
    ended,
  };

  const Version* before;
  /// Null for a version that is removed.
  const Version* after;
  Kind kind;
  /// Whether the objects are validated at `after`. They are always pruned.
  bool validates;
  /// Never without changes.
  SchemaDiff diff;
  /// If set, the objects stay stored at this new form of `before`, and the pair asks only whether what they
  /// then show is still valid at `after`.
  const Version* stored_at = nullptr;

  /// The version by which a violation counts as one that the object had before. With `stored_at` it is
  /// `after`, since what that version itself refuses anew is another pair's concern.
  const Version& baseline() const { return stored_at != nullptr ? *after : *before; }
};

/// The pairs that one list of the objects serves.
struct PlannedScan {
  /// Whether its pairs are of the kind `ended`, which have a scan of their own.
  bool reads_only_metadata() const { return pairs.front().kind == VersionPair::Kind::ended; }
  /// Whether its one pair is of the kind `converted`.
  bool needs_round_trips() const { return pairs.front().kind == VersionPair::Kind::converted; }

  /// The version of the stored CRD to list at. Null if none that is served would do.
  const Version* read_at;
  std::vector<VersionPair> pairs;
};

/// Every change of one request, by what it takes to judge it.
struct Plan {
  /// From the most to the least risky list.
  std::vector<const Change*> changes() const;

  /// What the rest points into, so that a plan can outlive its request. A create has no `stored` CRD, and a
  /// deletion no `proposed` one.
  std::unique_ptr<const Crd> stored;
  std::unique_ptr<const Crd> proposed;
  /// Changes that hit every object alike, so that a count of the objects settles them.
  std::vector<Change> counted;
  std::vector<PlannedScan> scans;
  /// Risky changes that no stored object can settle, such as those that only change behaviour.
  std::vector<Change> unscanned;
  /// Empty unless `Detail::all_changes` was asked for.
  std::vector<Change> harmless;
};

struct PlanOptions {
  Detail detail = Detail::risky_changes;
  /// False if there are only files, so that no conversion webhook can be asked.
  bool has_cluster = true;
  /// False in an author's check, which has only the schemas.
  bool has_objects = true;
};

/// Throws LimitExceeded.
Plan plan_update(const Crd& stored, const Crd& proposed, WorkMeter& meter, PlanOptions options = {});

}  // namespace crdgate
