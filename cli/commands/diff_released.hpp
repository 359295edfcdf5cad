#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "cli/commands/copies.hpp"
#include "cli/commands/diff.hpp"
#include "cli/input/revisions.hpp"

namespace crdgate {

/// The CRDs at the revision of `--released`.
class ReleasedCrds {
 public:
  /// Reads the paths at that revision, and adds what cannot be read to `results`. `sides` are those of the
  /// comparison. The options must outlive this. Throws std::runtime_error.
  ReleasedCrds(const DiffOptions& options, InputOptions input, const OldAndNew& sides, Results& results);

  /// What users have of a CRD of the base. Nothing if that is not known.
  std::optional<LastRelease> of(const CrdManifest& old, bool is_deleted) const;

 private:
  struct Snapshot {
    Manifests manifests;
    std::map<std::string_view, Copies> by_name;
    /// A CRD that is missing was not in the release.
    bool is_whole = false;
  };

  void read(Snapshot& snapshot, const std::string& followed_from, const InputOptions& input,
            Results& results) const;

  const DiffOptions& options_;
  /// A CRD that has moved is followed from the head, or, if the head has deleted it, from the base.
  Snapshot from_head_;
  Snapshot from_base_;
};

}  // namespace crdgate
