#include "server/audit/background_audit.hpp"

#include <algorithm>
#include <ctime>

#include <sys/resource.h>
#include <unistd.h>

#include "cluster/store/access_review.hpp"
#include "cluster/store/audit.hpp"
#include "cluster/store/installed_crds.hpp"
#include "server/audit/audit_summary.hpp"
#include "server/memory/job_memory.hpp"
#include "server/memory/process_memory.hpp"
#include "server/telemetry/event_recorder.hpp"
#include "server/telemetry/log.hpp"
#include "system/mutex.hpp"
#include "system/timestamp.hpp"
#include "validation/document/work_meter.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

constexpr auto call_timeout = 10s;
/// Processor time, so that a busy host does not put a CRD past this limit.
constexpr auto time_for_one_crd = 60s;
/// The API server gives up on a conversion webhook that hangs after 30 s, and this leaves time to hear of
/// that.
constexpr auto time_for_sample = 90s;
constexpr auto pause_after_failure = 15s;

/// What is kept of a CRD from one audit to the next.
struct Known {
  /// Empty if the next audit must examine it again.
  std::string revision;
  /// Why it could not be examined, if there is no outline.
  std::string failure;
  std::optional<Crd> outline;
  FindingSummary found;
  /// The Events that were written about it, and still hold.
  std::vector<Event> reported;
};

std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

class BackgroundAudit::Auditor {
 public:
  Auditor(ApiClient& client, Policy policy, std::chrono::seconds interval, EventRecorder* events,
          MemorySemaphore& memory)
      : client_(client),
        policy_(std::move(policy)),
        interval_(interval),
        events_(events),
        memory_(memory),
        thread_([this](const std::stop_token& stop) { repeat(stop); }) {}

  MetricFamilies metric_families() const {
    const MutexLock lock(mutex_);
    MetricFamilies all = last_audit_;
    all.push_back(
        {"crdgate_audit_failures_total", "Audits that failed.", {{static_cast<double>(failures_)}}});
    all.push_back({"crdgate_audit_examined_total",
                   "CRDs read and examined, because they were new or had changed.",
                   {{static_cast<double>(examined_)}}});
    return all;
  }

 private:
  void repeat(const std::stop_token& stop) {
    // On Linux this affects only the thread. At the lowest priority, a busy host would make its calls time
    // out.
    setpriority(PRIO_PROCESS, gettid(), 10);
    stop_ = stop;
    while (!stop.stop_requested()) {
      auto pause = interval_;
      try {
        audit();
      } catch (const std::exception& error) {
        if (stop.stop_requested()) return;
        ++failures_;
        log(LogLevel::warning, "audit failed", Value::object({{"failure", error.what()}}));
        pause = std::min(pause, pause_after_failure);
      }
      ProcessMemory::trim();
      sleep_unless_stopped(stop, pause);
    }
  }

  CallContext context(std::chrono::seconds timeout = call_timeout) const {
    return {deadline_in(timeout), stop_};
  }
  void throw_if_stopped() const { context().throw_if_stopped(); }

  AnalysisOptions options() const {
    return {.policy = policy_,
            .origin = AnalysisOptions::Origin::api_server,
            .cluster = release_,
            .wants_info = false};
  }

  AnalysisOptions options_within(JobMemory& job) const {
    AnalysisOptions bounded = options();
    bounded.limits = job.limits();
    bounded.limits.expired = [this, end = thread_cpu_time() + time_for_one_crd] {
      return stop_.stop_requested() || thread_cpu_time() >= end;
    };
    return bounded;
  }

  void audit() {
    const std::size_t examined_before = examined_;
    catch_up();
    NameHolders names;
    for (const auto& [name, known] : known_) {
      if (known.outline) names.install(names_of(*known.outline->document));
    }

    AuditSummary summary;
    std::vector<std::pair<Known*, Event>> unreported;
    for (auto& [name, known] : known_) {
      throw_if_stopped();
      if (!known.outline) {
        log(LogLevel::warning, "CRD not audited", Value::object({{"crd", name}, {"failure", known.failure}}));
        summary.add(name, {}, false);
        continue;
      }
      const StateVerdict state =
          examine_state(client_, *known.outline, names, options(), context(audit_call_timeout));
      FindingSummary found = known.found;
      found.add(state.verdict.findings);
      const bool is_sampled = !known.outline->conversion.by_webhook() || add_conversion_sample(name, found);
      summary.add(name, found, state.unchecked.empty() && is_sampled);
      const std::vector<Event> events = found.events_for(name, known.outline->metadata()["uid"].text());
      std::erase_if(known.reported,
                    [&](const Event& event) { return std::ranges::count(events, event) == 0; });
      for (const Event& event : events) {
        if (std::ranges::count(known.reported, event) == 0) unreported.emplace_back(&known, event);
      }
    }
    add_unreadable(summary);
    publish(summary, examined_ - examined_before);

    for (const auto& [known, event] : unreported) {
      if (events_ == nullptr || stop_.stop_requested() || !events_->ensure(event, stop_)) break;
      known->reported.push_back(event);
    }
  }

  /// Forgets deleted CRDs, and examines those that are new or have changed.
  void catch_up() {
    const auto release = Release::parse(client_.server_version(context()));
    if (release_ != release) {
      release_ = release;
      for (auto& [name, known] : known_) known.revision.clear();
    }
    const std::vector<CrdListing> listings = list_crds(client_, context());
    std::erase_if(known_, [&](const auto& entry) { return !is_listed(listings, entry.first); });
    for (const CrdListing& listing : listings) {
      throw_if_stopped();
      if (known_[listing.name].revision != listing.revision) examine(listing);
    }
  }

  /// Only a result that another attempt would repeat is kept with the CRD's revision.
  void examine(const CrdListing& listing) {
    Known& known = known_[listing.name];
    known = {.reported = std::move(known.reported)};
    MemorySemaphore::Lease lease(memory_);
    JobMemory job(lease, context(audit_call_timeout));
    const AnalysisOptions bounded = options_within(job);
    try {
      const std::optional<Crd> crd =
          read_installed(client_, listing.name, {deadline_in(audit_call_timeout), stop_, job.limits()});
      if (!crd) {
        known_.erase(listing.name);
        return;
      }
      known.found.add(analyze({.proposed = &*crd}, bounded).findings);
      known.outline = outline_of(*crd);
      known.revision = listing.revision;
    } catch (const LimitExceeded& error) {
      known.failure = error.what();
      known.revision = listing.revision;
    } catch (const JobStopped& error) {
      throw_if_stopped();
      known.failure = job.shortage() == Shortage::none ? error.what() : job.describe_shortage();
      if (job.shortage() != Shortage::contended) known.revision = listing.revision;
    } catch (const ClusterError& error) {
      if (error.kind != ClusterError::Kind::unreadable) throw;
      known.failure = error.what();
      if (error.past_limit) known.revision = listing.revision;
    }
    ++examined_;
  }

  /// A conversion webhook can break while its CRD stays the same, so every audit tries it. Returns false if
  /// that could not be done.
  bool add_conversion_sample(const std::string& name, FindingSummary& found) {
    MemorySemaphore::Lease lease(memory_);
    JobMemory job(lease, context(audit_call_timeout));
    const CallContext calls(deadline_in(time_for_sample), stop_, job.limits());
    try {
      if (const std::optional<Crd> crd = read_installed(client_, name, calls.within(audit_call_timeout))) {
        found.add(sample_conversion(client_, *crd, options_within(job), calls).findings);
      }
      return true;
    } catch (const std::runtime_error& error) {
      throw_if_stopped();
      log(LogLevel::warning, "conversion not tried",
          Value::object({{"crd", name}, {"failure", error.what()}}));
      return false;
    }
  }

  void add_unreadable(AuditSummary& summary) {
    std::map<std::string_view, bool> wholly_allowed;
    for (const auto& entry : known_) {
      throw_if_stopped();
      const std::string_view name = entry.first;
      const std::string_view group = group_of(name);
      if (!wholly_allowed.contains(group))
        wholly_allowed[group] = !refuses_list(client_, group, "*", context());
      if (!wholly_allowed[group] && refuses_list(client_, group, name.substr(0, name.find('.')), context())) {
        summary.add_unreadable(group);
      }
    }
  }

  void publish(const AuditSummary& summary, std::size_t examined) {
    Value totals = summary.totals();
    const bool has_changed = std::exchange(logged_, totals) != totals;
    totals.set("examined", examined);
    log(has_changed ? LogLevel::info : LogLevel::debug, "audit", totals);

    MetricFamilies fresh = summary.metric_families();
    fresh.push_back({"crdgate_audit_last_success_timestamp_seconds",
                     "When the last successful audit finished.",
                     {{static_cast<double>(current_time().time_since_epoch().count())}}});
    const MutexLock lock(mutex_);
    last_audit_ = std::move(fresh);
  }

  ApiClient& client_;
  const Policy policy_;
  std::chrono::seconds interval_;
  EventRecorder* events_;
  MemorySemaphore& memory_;

  std::stop_token stop_;
  std::optional<Release> release_;
  std::map<std::string, Known> known_;
  Value logged_;

  std::atomic<std::size_t> examined_ = 0;
  std::atomic<std::size_t> failures_ = 0;
  mutable Mutex mutex_;
  MetricFamilies last_audit_ GUARDED_BY(mutex_);
  std::jthread thread_;
};

BackgroundAudit::BackgroundAudit(ApiClient& client, Policy policy, std::chrono::seconds interval,
                                 EventRecorder* events, MemorySemaphore& memory)
    : auditor_(std::make_unique<Auditor>(client, std::move(policy), interval, events, memory)) {}

BackgroundAudit::~BackgroundAudit() = default;

MetricFamilies BackgroundAudit::metric_families() const {
  return auditor_->metric_families();
}

}  // namespace crdgate
