#pragma once

#include <string>
#include <string_view>

#include "server/cluster.hpp"
#include "server/event_recorder.hpp"
#include "server/http.hpp"
#include "server/memory_guard.hpp"
#include "server/metrics.hpp"
#include "server/process_memory.hpp"
#include "server/review_record.hpp"
#include "validation/verdict/policy.hpp"

namespace crdgate {

/// Turns the body of a review into its answer, and reports what it did. For any number of threads at once.
class Reviewer {
 public:
  /// `cluster` and `events` may be null.
  Reviewer(Mode mode, Policy policy, Cluster* cluster, EventRecorder* events, Metrics& metrics,
           const ProcessMemory& memory);

  /// Takes any bytes, and may block until the schedule's end. If the server `is_busy`, running out of time or
  /// memory is not the CRD's fault, and the caller is told to come again.
  HttpAnswer review(std::string body, const Schedule& schedule, bool is_busy);

  /// Answers a review of which only the `beginning` will be read. It does not block.
  HttpAnswer decline(std::string_view beginning, const Schedule& schedule, Trouble trouble,
                     const std::string& cause);

 private:
  HttpAnswer judge_crds(AdmissionRequest& request, const Schedule& schedule, bool is_busy);
  HttpAnswer answer_unjudged(const AdmissionRequest& request, const Schedule& schedule, Trouble trouble,
                             const std::string& cause);
  HttpAnswer conclude(ReviewRecord& record, AdmissionResponse response, const Schedule& schedule);
  void report(const ReviewRecord& record);
  Decision refusal() const { return mode_ == Mode::audit ? Decision::would_deny : Decision::denied; }

  Mode mode_;
  Policy policy_;
  Cluster* cluster_;
  EventRecorder* events_;
  Metrics& metrics_;
  const ProcessMemory& memory_;
  MemoryGuard::Crowd crowd_;
};

}  // namespace crdgate
