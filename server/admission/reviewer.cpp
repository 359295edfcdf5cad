#include "server/admission/reviewer.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "cluster/store/helm_record.hpp"
#include "server/admission/crd_review.hpp"
#include "server/admission/probe.hpp"
#include "server/admission/release_reply.hpp"
#include "server/admission/release_review.hpp"
#include "server/admission/spec_comparison.hpp"
#include "server/memory/job_memory.hpp"
#include "server/telemetry/log.hpp"
#include "validation/document/text.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/verdict/reply.hpp"

namespace crdgate {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::size_t longest_internal_error = 200;
/// For a client that the server has no room for.
constexpr std::chrono::seconds pause_without_job{5};
constexpr std::chrono::seconds pause_for_count{1};

/// Also decides `keeps_spec` for an update that is past a limit of the parser, or ran out of time or memory.
AdmissionRequest read_request(std::string_view body, const Limits& limits) {
  AdmissionRequest request = decode_review(body, limits);
  if (request.fault && request.fault->past_limit &&
      request.operation == AdmissionRequest::Operation::update) {
    SpecComparison specs;
    specs.add(body);
    request.keeps_spec = specs.finish();
  }
  return request;
}

bool is_release(const AdmissionRequest& request) {
  return request.operation == AdmissionRequest::Operation::release;
}

std::string state_of(const ScanProgress& progress) {
  if (progress.stage == ScanProgress::Stage::queued) return "the scan waits for others to end";
  if (progress.has_listed_all) return "all are read, and it is catching up with later writes";
  if (progress.total < std::max<std::size_t>(progress.read, 1))
    return with_commas(progress.read) + " read so far";
  return fmt::format("{} of {} read", with_commas(progress.read), with_commas(progress.total));
}

std::string still_scanning_message(std::string_view crd, const ScanProgress& progress) {
  return fmt::format(
      "crdgate is still checking the stored objects of {} against this change: {}. "
      "This is not a verdict. Apply it again: the scan goes on meanwhile.",
      printable(crd), state_of(progress));
}

std::string still_counting_message(std::string_view crd) {
  return fmt::format(
      "crdgate could not count the stored objects of {} in time. "
      "The CRD may be too new to be read, or the API server or a conversion webhook may be slow. "
      "This is not a verdict. Try again.",
      printable(crd));
}

}  // namespace

Reviewer::Reviewer(Mode mode, Policy policy, std::vector<std::string> bypassed_groups, Cluster* cluster,
                   ScanScheduler& scans, EventRecorder* events, Metrics& metrics)
    : mode_(mode),
      policy_(std::move(policy)),
      bypassed_groups_(std::move(bypassed_groups)),
      cluster_(cluster),
      scans_(scans),
      events_(events),
      metrics_(metrics) {
  declare_review_metrics(mode_, policy_, metrics_);
}

std::optional<HttpAnswer> Reviewer::review(Review& review, MemorySemaphore::Lease& lease) {
  const ReviewDeadlines& deadlines = review.deadlines;
  const auto began = Clock::now();
  const bool was_busy = !lease.is_alone() || began >= deadlines.admit;
  review.wait.reset();
  review.awaited.clear();
  JobMemory memory(lease, deadlines.begin, review.held_bytes());
  Limits limits = memory.limits();
  limits.expired = [&] { return Clock::now() >= deadlines.finish; };

  AdmissionRequest request = read_request(*review.body, limits);
  const bool may_scan = is_release(request) ||
                        (request.operation == AdmissionRequest::Operation::update && !request.keeps_spec);
  if (cluster_ == nullptr || !may_scan) review.body.reset();

  const auto decline_past_limit = [&](const std::string& cause) {
    if (creates_installed_crd(request, deadlines)) return leave_to_api_server(request, deadlines);
    if (memory.shortage() != Shortage::none) {
      const bool is_contended = memory.shortage() == Shortage::contended;
      return decline(request, deadlines, is_contended ? ErrorReason::overload : ErrorReason::limit,
                     memory.describe_shortage());
    }
    const bool was_slowed = limits.expired() && (was_busy || !lease.is_alone());
    return decline(request, deadlines, was_slowed ? ErrorReason::overload : ErrorReason::limit, cause);
  };
  if (request.fault) {
    return request.fault->past_limit
               ? decline_past_limit(request.fault->cause)
               : decline(request, deadlines, ErrorReason::malformed, request.fault->cause);
  }
  if (request.out_of_scope || is_probe(request)) {
    ReviewRecord record{request, mode_, Decision::skipped};
    AdmissionResponse response;
    if (!request.out_of_scope) response.warnings = {probe_warning(mode_)};
    return conclude(record, std::move(response), deadlines);
  }

  try {
    ReviewRecord record = analyze(request, review, limits);
    // A scan that ran out of memory ends as a failed read, whose verdict would depend on the server's load.
    // A release keeps only the verdicts that it had before that.
    if (memory.shortage() != Shortage::none && (!is_release(request) || !record.verdict.denies()))
      throw JobStopped("out of memory");
    if (record.verdict.denies() && creates_installed_crd(request, deadlines)) {
      return leave_to_api_server(request, deadlines);
    }
    if (!record.verdict.awaits_scan()) return give_verdict(record, review);
    return answer_or_wait(record, review, lease.semaphore(), Clock::now() - began);
  } catch (const UnreadableRelease& error) {
    return decline(request, deadlines, ErrorReason::malformed,
                   fmt::format("its record cannot be read: {}", error.what()));
  } catch (const ClusterError& error) {
    return decline_past_limit(error.what());
  } catch (const JobStopped& error) {
    return decline_past_limit(error.what());
  } catch (const LimitExceeded& error) {
    return decline_past_limit(error.what());
  } catch (const std::exception& error) {
    return decline(
        request, deadlines, ErrorReason::internal,
        fmt::format("internal error: {}", printable(shorten(error.what(), longest_internal_error))));
  }
}

ReviewRecord Reviewer::analyze(AdmissionRequest& request, Review& review, const Limits& limits) {
  const ReviewPass pass{policy_, cluster_, scans_, request, review, limits};
  ReviewRecord record{request, mode_};
  if (is_release(request)) {
    judge_release(pass, std::move(request.object), bypassed_groups_, record);
  } else {
    const auto stored = take_crd(request.old_object, limits);
    const auto proposed = take_crd(request.object, limits);
    const Request question{.stored = stored ? &*stored : nullptr,
                           .proposed = proposed ? &*proposed : nullptr,
                           .user = request.user,
                           .groups = request.groups,
                           .converted_from_v1beta1 = request.converted_from_v1beta1};
    record.verdict = judge_crd(pass, question, [&review] { return review.body; });
    if (record.verdict.denies()) {
      record.denial = denial_message(record.verdict, question, policy_,
                                     mode_ == Mode::enforce ? helm_goes_on(request, question) : "");
    }
  }
  if (record.verdict.denies()) record.decision = refusal();
  return record;
}

std::optional<HttpAnswer> Reviewer::answer_or_wait(ReviewRecord& record, Review& review,
                                                   MemorySemaphore& memory,
                                                   std::chrono::nanoseconds time_for_analysis) {
  ReviewDeadlines& deadlines = review.deadlines;
  const bool is_certain = record.verdict.denies();
  // One denial should have the errors of all the CRDs in a release.
  Deadline until = is_certain && record.unreviewed.empty() ? deadlines.early_denial : deadlines.begin;
  // All the CRDs of a release are analyzed again after the wait.
  if (is_release(record.request)) until = std::min(until, deadlines.resume - time_for_analysis);
  if (review.can_wait() && Clock::now() < until) {
    auto lease = std::make_unique<MemorySemaphore::Lease>(memory, MemorySemaphore::Priority::scan);
    if (lease->adopt(review.held_bytes())) {
      review.wait = {std::move(lease), until};
      deadlines.allows_another_call = false;
      return std::nullopt;
    }
  }
  // A large release may never have the time to wait for later writes. Its CRDs' own reviews follow those.
  const bool has_read_enough = is_release(record.request) && review.awaits_only_later_writes();
  if (is_certain || has_read_enough || mode_ == Mode::audit ||
      policy_.unverified == Policy::Unverified::warn) {
    return give_verdict(record, review);
  }
  const std::string& crd = review.awaited_crd;
  if (review.awaited.empty())
    return defer(record.request, deadlines, still_counting_message(crd), pause_for_count);
  return defer(record.request, deadlines, still_scanning_message(crd, review.awaited.front()->progress()),
               review.can_wait() ? review.defer() : pause_without_job);
}

/// Helm and OLM create first, and update on AlreadyExists. A CRD that is being deleted may be gone by the
/// time that the create is stored, so that create gets its verdict.
bool Reviewer::creates_installed_crd(const AdmissionRequest& request, const ReviewDeadlines& deadlines) {
  return request.operation == AdmissionRequest::Operation::create && cluster_ != nullptr &&
         cluster_->keeps_installed(request.name, deadlines.last_call);
}

HttpAnswer Reviewer::leave_to_api_server(const AdmissionRequest& request, const ReviewDeadlines& deadlines) {
  ReviewRecord record{request, mode_, Decision::skipped};
  return conclude(record, {}, deadlines);
}

HttpAnswer Reviewer::give_verdict(ReviewRecord& record, Review& review) {
  for (auto& [crd, scan] : review.scans) scan.note_verdict();
  review.spent_plan = record.verdict.plan;
  if (is_release(record.request))
    return conclude(record, {.warnings = release_warnings(record)}, review.deadlines);
  const bool changes_list =
      record.request.operation != AdmissionRequest::Operation::update && !record.request.dry_run;
  if (changes_list && cluster_ != nullptr && cluster_->grant() != nullptr) cluster_->grant()->expect_change();
  return conclude(record, {.warnings = warning_lines(record.verdict, mode_ == Mode::audit)},
                  review.deadlines);
}

HttpAnswer Reviewer::defer(const AdmissionRequest& request, const ReviewDeadlines& deadlines,
                           std::string message, std::chrono::seconds pause) {
  ReviewRecord record{request, mode_, Decision::not_yet};
  return conclude(record, {.denial = std::move(message), .retry_after = pause}, deadlines);
}

HttpAnswer Reviewer::decline(const AdmissionRequest& request, const ReviewDeadlines& deadlines,
                             ErrorReason reason, const std::string& cause) {
  metrics_.count(reason);
  const bool is_overload = reason == ErrorReason::overload;
  const bool is_always_allowed = request.out_of_scope || request.keeps_spec;
  const bool must_retry = is_overload && mode_ == Mode::enforce && !is_always_allowed;
  if (must_retry && request.can_be_answered()) {
    if (!deadlines.allows_another_call) {
      return defer(request, deadlines,
                   fmt::format("crdgate is busy: {}. This is not a verdict. Try again.", cause),
                   pause_without_job);
    }
    shed_calls_.add(request.uid, deadlines);
  }
  if (must_retry || !request.can_be_answered()) {
    const unsigned status = is_overload ? too_many_requests : reason == ErrorReason::limit ? 413 : 400;
    log(LogLevel::warning, "request refused",
        Value::object({{"status", status}, {"failure", cause}, {"uid", request.uid}, {"crd", request.name}}));
    return plain_answer(status, cause);
  }

  // The CRDs of a release still get their own reviews.
  const bool is_admitted = is_always_allowed || is_overload || is_release(request);
  ReviewRecord record{request, mode_, is_admitted ? Decision::skipped : refusal()};
  record.failure = cause;
  AdmissionResponse response;
  if (record.decision != Decision::skipped) {
    record.denial = fmt::format(
        "crdgate could not review {}: {}.\n"
        "To let it through unreviewed, add its API group to the chart's bypassGroups, or run crdgate in audit mode.",
        request.name.empty() ? "this request" : printable(request.name), cause);
  }
  if (record.decision == Decision::would_deny) {
    response.warnings = {
        fmt::format("crdgate would deny this in enforce mode, because it could not review it: {}", cause)};
  } else if (is_release(request)) {
    response.warnings = {fmt::format(
        "crdgate admitted the Helm release {} without a review: {}. Each CRD is reviewed when Helm applies it",
        request.release, cause)};
  } else if (record.decision == Decision::skipped && !is_always_allowed) {
    response.warnings = {fmt::format("crdgate admitted this without a review: {}", cause)};
  }
  return conclude(record, std::move(response), deadlines);
}

HttpAnswer Reviewer::conclude(ReviewRecord& record, AdmissionResponse response,
                              const ReviewDeadlines& deadlines) {
  record.duration = Clock::now() - deadlines.start;
  report(record);
  if (record.decision == Decision::denied) response.denial = without_flux_triggers(record.denial);
  if (!record.request.out_of_scope) response.audit_annotations = audit_annotations(record);
  return {200, "application/json", encode_review(record.request, response)};
}

void Reviewer::report(const ReviewRecord& record) {
  log_review(record);
  count_review(record, metrics_);
  if (events_ == nullptr) return;
  for (Event& event : events_for(record)) events_->post(std::move(event));
}

}  // namespace crdgate
