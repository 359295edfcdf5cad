#include "server/admission/update_scan.hpp"

#include <algorithm>

#include "server/admission/admission_review.hpp"
#include "server/scans/scan_key.hpp"
#include "validation/verdict/scan.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;
using ListOutcome = ListStatus::Outcome;

/// These bound how long a review keeps its thread from other reviews.
constexpr auto time_for_first_objects = 500ms;
constexpr auto time_for_named_objects = 2s;
constexpr std::size_t most_read_by_name = 10;
/// A job's own structures, so that small ones cannot be queued without end.
constexpr std::size_t job_overhead_bytes = 64 * std::size_t{1024};

/// The harmed objects that the results name, each with its change.
std::set<std::pair<std::size_t, ObjectName>> named_harm(const std::vector<ScanResult>& results) {
  std::set<std::pair<std::size_t, ObjectName>> named;
  std::size_t change = 0;
  for (const ScanResult& result : results) {
    for (const std::vector<Impact>& of_pair : result.impacts) {
      for (const Impact& impact : of_pair) {
        for (const auto& [level, tally] : impact.harmed) {
          for (const HarmedObject& object : tally.objects.named)
            named.insert({change, {object.namespace_name, object.name}});
        }
        ++change;
      }
    }
  }
  return named;
}

}  // namespace

std::vector<ScanResult> UpdateScan::results_for(const Plan& plan, const AnalysisOptions& options,
                                                const ReviewDeadlines& deadlines) {
  const auto within = [&](auto time) { return std::min(deadline_in(time), deadlines.begin); };
  const auto key = [&]() -> const std::string& {
    if (key_.empty()) key_ = scan_key(plan, options.release_of_objects());
    return key_;
  };
  if (job_ && job_->is_stopped() && job_->progress().stage != ScanProgress::Stage::finished) job_ = nullptr;
  if (!job_ && !scheduler_.is_empty()) {
    job_ = scheduler_.find(key());
    if (job_ && !harm_is_current(plan, options, within(time_for_named_objects))) {
      scheduler_.discard(key(), *std::exchange(job_, nullptr));
    }
  }
  if (!job_) {
    std::vector<ScanResult> results =
        scan_now(plan, options, {.only_first_objects = true}, within(time_for_first_objects));
    const auto needs_job = [&](const ScanResult& result) {
      const ListOutcome outcome = result.status.outcome;
      return outcome == ListOutcome::unfinished || outcome == ListOutcome::failed ||
             (outcome == ListOutcome::not_allowed && cluster_.grant() != nullptr);
    };
    if (std::ranges::none_of(results, needs_job)) {
      for (const ScanResult& result : results) scheduler_.count_objects_read(result.seen);
      return results;
    }
    job_ = scheduler_.find_or_start(key(), task_for(options), body_->size() + job_overhead_bytes);
    if (!job_) return with_unstarted_scans({}, plan);
  }
  progress_ = job_->progress();
  std::vector<ScanResult> results = with_unstarted_scans(job_->results(), plan);
  if (const std::string failure = job_->failure(); !failure.empty()) {
    for (ScanResult& result : results) result.status = {ListOutcome::failed, failure, "Try again."};
  }
  return results;
}

void UpdateScan::note_verdict() {
  if (job_) scheduler_.note_verdict(key_, *job_);
}

std::vector<ScanResult> UpdateScan::scan_now(const Plan& plan, AnalysisOptions options,
                                             ClusterReading reading, Deadline deadline) {
  ClusterStore objects =
      cluster_.store({deadline, {}, {.lacks_memory = options.limits.lacks_memory}}, std::move(reading));
  options.objects = &objects;
  options.limits.expired = [deadline] { return time_until(deadline) <= 0ms; };
  return scan_objects(plan, options);
}

/// The user may have repaired the objects since the job saw them, so those that a denial would name are read
/// again.
bool UpdateScan::harm_is_current(const Plan& plan, const AnalysisOptions& options, Deadline deadline) {
  auto earlier = named_harm(with_unstarted_scans(job_->results(), plan));
  std::set<ObjectName> names;
  std::erase_if(earlier, [&](const auto& harm) {
    if (names.size() < most_read_by_name) names.insert(harm.second);
    return !names.contains(harm.second);
  });
  if (names.empty()) return true;
  AnalysisOptions naming_all = options;
  naming_all.objects_named = names.size();
  const std::vector<ScanResult> now = scan_now(plan, naming_all, {.only_named = std::move(names)}, deadline);
  const auto has_failed = [](const ScanResult& result) {
    return result.status.outcome == ListOutcome::failed;
  };
  return std::ranges::any_of(now, has_failed) || std::ranges::includes(named_harm(now), earlier);
}

ScanTask UpdateScan::task_for(const AnalysisOptions& options) const {
  return [&cluster = cluster_, body = body_, release = options.release_of_objects(),
          objects_named = options.objects_named](const CallContext& context, const ScanObserver& observe) {
    AdmissionRequest request = decode_review(*body, context.limits);
    if (request.fault) throw LimitExceeded(request.fault->cause);
    WorkMeter meter(context.limits);
    const Plan plan = plan_update(*take_crd(request.old_object, context.limits),
                                  *take_crd(request.object, context.limits), meter);
    ClusterStore objects = cluster.store(context);
    const Policy no_policy;
    return scan_objects(plan, {.policy = no_policy,
                               .origin = AnalysisOptions::Origin::api_server,
                               .cluster = release,
                               .objects = &objects,
                               .objects_named = objects_named,
                               .limits = context.limits,
                               .on_progress = observe});
  };
}

}  // namespace crdgate
