#pragma once

#include <memory>
#include <optional>
#include <string>

#include "server/admission/http.hpp"
#include "server/admission/update_scan.hpp"
#include "server/memory/memory_semaphore.hpp"

namespace crdgate {

/// A review on its way to an answer. While it waits for a scan it has no thread, and holds only its body.
struct Review {
  struct Wait {
    /// Covers the body.
    std::unique_ptr<MemorySemaphore::Lease> lease;
    Deadline until;
  };

  /// Whether it should be analyzed again: the scan has ended or has found more harm, or time is up.
  bool wait_is_over() const;

  ReviewDeadlines deadlines;
  std::shared_ptr<const std::string> body;
  std::optional<UpdateScan> scan;
  /// Whether the last analysis had unfinished results from `scan`. A count of objects has no job.
  bool awaits_job = false;
  std::optional<Wait> wait;
};

}  // namespace crdgate
