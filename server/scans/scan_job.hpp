#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "server/memory/memory_semaphore.hpp"
#include "system/call_context.hpp"
#include "validation/impact/object_scan.hpp"

namespace crdgate {

using ScanObserver = std::function<void(std::size_t, const ScanResult&)>;
/// Does the scans of one plan, within the context's limits and until its stop.
using ScanTask = std::function<std::vector<ScanResult>(const CallContext&, const ScanObserver&)>;

struct ScanProgress {
  enum class Stage { queued, running, finished };

  Stage stage = Stage::queued;
  std::size_t read = 0;
  /// 0 while it is not known.
  std::size_t total = 0;
  /// How many changes are known to harm an object.
  std::size_t harmful_changes = 0;
  /// Since the job was queued, and since it began to run.
  std::chrono::steady_clock::duration age{};
  std::chrono::steady_clock::duration running_time{};
};

/// The scan for one update, which outlives the reviews that ask for it. For any number of threads.
class ScanJob {
 public:
  /// `input` covers what the task holds before it runs.
  ScanJob(ScanTask task, std::unique_ptr<MemorySemaphore::Lease> input);

  /// Runs the task on this thread, and counts its objects in `on_read`. Returns false if it was
  /// stopped, or if other work held the memory that it needs, so that it must run again.
  bool run(const std::function<void(std::size_t)>& on_read);
  void stop() { stop_.request_stop(); }
  bool is_stopped() const { return stop_.stop_requested(); }

  ScanProgress progress() const;
  /// Those so far. Some may be missing or unfinished.
  std::vector<ScanResult> results() const;
  /// Why the task ended with no results, as a clause, or "".
  std::string failure() const;
  /// Whether it has ended without checking every object.
  bool has_gaps() const;

  /// Counts an answer of "not yet", and returns how many there were before it.
  std::size_t count_deferral();

 private:
  using Clock = std::chrono::steady_clock;

  void set_stage(ScanProgress::Stage stage, std::vector<ScanResult> results, std::string failure = {});

  /// Only `run` uses these. Once the task has ended, the lease covers the results.
  ScanTask task_;
  std::unique_ptr<MemorySemaphore::Lease> lease_;
  std::stop_source stop_;

  mutable std::mutex mutex_;
  ScanProgress::Stage stage_ = ScanProgress::Stage::queued;
  std::vector<ScanResult> results_;
  std::string failure_;
  Clock::time_point queued_at_ = Clock::now();
  Clock::time_point started_at_;
  Clock::time_point finished_at_;
  std::size_t deferrals_ = 0;
};

}  // namespace crdgate
