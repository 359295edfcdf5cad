#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/admission/http.hpp"
#include "server/admission/update_scan.hpp"
#include "server/memory/memory_semaphore.hpp"

namespace crdgate {

/// A review on its way to an answer. While it waits for scans it has no thread, and holds only text.
struct Review {
  struct Wait {
    /// Covers `held_bytes`.
    std::unique_ptr<MemorySemaphore::Lease> lease;
    Deadline until;
  };

  /// Its body, and the text that the scans of a Helm release keep.
  std::size_t held_bytes() const;
  /// Whether it awaits a scan, and there was room for a job for each.
  bool can_wait() const;
  /// Whether each scan that it awaits has read every object once.
  bool awaits_only_later_writes() const;
  /// Whether it should be analyzed again: the scans have ended, one has found more harm, or time is up.
  bool wait_is_over() const;
  /// The review is answered "not yet". Returns the pause after which the client is expected back.
  std::chrono::seconds defer();

  ReviewDeadlines deadlines;
  std::shared_ptr<const std::string> body;
  /// By the stored CRD's name and resourceVersion, since a Helm release reads its CRDs again after a wait.
  std::map<std::pair<std::string, std::string>, UpdateScan> scans;
  /// Those whose unfinished results left the last analysis without a verdict. A count of objects has no scan.
  std::vector<const UpdateScan*> awaited;
  /// The CRD that a "not yet" names: that of the first scan that is awaited, or else of a count.
  std::string awaited_crd;
  std::optional<Wait> wait;
  /// Once there is a verdict. It keeps both CRDs of an update, so that the answer need not wait while they
  /// are freed.
  std::shared_ptr<const Plan> spent_plan;
};

}  // namespace crdgate
