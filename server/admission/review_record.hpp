#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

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

/// The outcome of one review, for the log, the metrics and the API server's audit log.
struct ReviewRecord {
  const AdmissionRequest& request;
  Mode mode;
  Decision decision = Decision::allowed;
  Verdict verdict;
  /// Why there is no verdict, if there should have been one.
  std::string failure;
  /// The message of the denial, also in audit mode, where it is not sent.
  std::string denial;
  std::chrono::duration<double> duration{};
};

/// One line for the review, and one for each waiver or exemption that it used.
void log_review(const ReviewRecord& record);

/// Creates the usual series at 0. Prometheus sees no increase in one that first appears at 1.
void declare_review_metrics(Mode mode, Metrics& metrics);
void count_review(const ReviewRecord& record, Metrics& metrics);

/// For a denial or a would-be denial that is not a dry run.
std::optional<Event> event_for(const ReviewRecord& record);

Value audit_annotations(const ReviewRecord& record);

}  // namespace crdgate
