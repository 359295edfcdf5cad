#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "server/admission/admission_review.hpp"
#include "server/admission/mode.hpp"
#include "server/telemetry/event.hpp"
#include "server/telemetry/metrics.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

enum class Decision {
  allowed,
  denied,
  /// Admitted only because of audit mode.
  would_deny,
  /// Admitted without a verdict.
  skipped,
  /// The client is told to try again.
  not_yet,
};

std::string_view name_of(Decision decision);

/// A CRD of a Helm release, with a finding or a suppression.
struct CrdInRelease {
  /// The request that Helm would make for it, without the objects.
  AdmissionRequest request;
  Verdict verdict;
  /// Both are empty unless the verdict denies.
  std::string denial;
  std::string override_hint;
};

/// The outcome of one review, for the log, the metrics and the API server's audit log.
struct ReviewRecord {
  const AdmissionRequest& request;
  Mode mode;
  Decision decision = Decision::allowed;
  /// For a Helm release, the findings and suppressions of all its CRDs.
  Verdict verdict;
  /// Why there is no verdict, if there should have been one.
  std::string failure;
  /// The message of the denial, also in audit mode, where it is not sent.
  std::string denial;
  std::chrono::duration<double> duration{};
  std::vector<CrdInRelease> crds;
  /// What the review of a Helm release has left out, each with its cause.
  std::vector<std::string> unreviewed;
};

/// One line for the review, and one for each waiver or exemption that it used.
void log_review(const ReviewRecord& record);

/// Creates at 0 every series that a review can add to. Prometheus sees no increase in one that first appears
/// at 1.
void declare_review_metrics(Mode mode, const Policy& policy, Metrics& metrics);
void count_review(const ReviewRecord& record, Metrics& metrics);

/// One for each CRD that is denied, would have been, or is let through by a waiver. None for a dry run.
std::vector<Event> events_for(const ReviewRecord& record);

Value audit_annotations(const ReviewRecord& record);

}  // namespace crdgate
