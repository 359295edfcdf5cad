#pragma once

#include <vector>

#include "cli/commands/copies.hpp"
#include "cli/input/revisions.hpp"

namespace crdgate {

/// Whether Helm manages it as a part of a release, and so deletes it once the chart lacks it.
bool is_in_release(const CrdManifest& manifest);

/// What follows for an update from the chart or the kustomization that holds the CRD.
struct Packaging {
  bool operator==(const Packaging&) const = default;

  bool is_newly_omitted = false;
  bool enters_release = false;
  bool leaves_release = false;
  bool is_skipped_by_helm = false;
};

struct CopyUpdate {
  /// Null for a CRD that is new.
  const CrdManifest* old;
  const CrdManifest* proposed;
  Packaging packaging;
};

/// Which of a CRD's old copies each new one takes the place of, for those who had installed it.
class CopyPairing {
 public:
  /// There is at least one new copy.
  CopyPairing(const OldAndNew& sides, const Copies& old_copies, const Copies& new_copies)
      : sides_(sides), old_(old_copies), new_(new_copies) {}

  /// Of updates that are alike only one, and that at a copy whose packaging matters if there is any.
  std::vector<CopyUpdate> distinct_updates() const;
  /// An old copy that an upgrade of its chart deletes, whatever copies stay elsewhere. Null if there is none.
  const CrdManifest* dropped_from_chart() const;

 private:
  bool is_successor(const CrdManifest& old, const CrdManifest& proposed) const;
  CopyUpdate update_to(const CrdManifest& proposed) const;
  std::vector<CopyUpdate> all_updates() const;

  const OldAndNew& sides_;
  const Copies& old_;
  const Copies& new_;
};

}  // namespace crdgate
