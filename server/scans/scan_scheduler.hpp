#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "server/scans/expected_retries.hpp"
#include "server/scans/scan_job.hpp"
#include "server/telemetry/metrics.hpp"
#include "system/mutex.hpp"

namespace crdgate {

struct ScanSchedule {
  std::size_t threads = 4;
  /// How long a job is kept for a client that has no verdict yet. That covers a user who applies again by
  /// hand.
  std::chrono::milliseconds for_retry = std::chrono::minutes(3);
  /// How long it is kept after a verdict, so that the apply after a dry run need only follow later writes.
  std::chrono::milliseconds after_verdict = std::chrono::minutes(1);
  /// The clock by which jobs expire.
  std::function<Deadline()> now = std::chrono::steady_clock::now;
};

/// Runs scans on threads of their own, a few at once, and keeps each for the reviews that ask for it again.
/// For any number of threads.
class ScanScheduler {
 public:
  /// `metrics` must outlive this. `memory` must outlive this and every job.
  ScanScheduler(MemorySemaphore& memory, Metrics& metrics, ScanSchedule schedule = {});
  /// Stops every job.
  ~ScanScheduler();

  bool is_empty() const;
  /// The job with this key, which is now kept for a retry, or null.
  std::shared_ptr<ScanJob> find(const std::string& key);
  /// Queues a job for the order, unless the key has a job other than `outdated`: then it returns that one.
  /// Null if the scans' share of memory is full.
  std::shared_ptr<ScanJob> find_or_start(const std::string& key, ScanOrder order,
                                         const ScanJob* outdated = nullptr);
  /// A review has had its verdict from the job. If the job has gaps, the next review gets a new one.
  void note_verdict(const std::string& key, const ScanJob& job);
  /// Stops the job, and frees its key.
  void discard(const std::string& key, const ScanJob& job);

  ExpectedRetries& retries() { return retries_; }

  /// For the objects that a review has read by itself.
  void count_objects_read(std::size_t count) { metrics_.count_scanned_objects(count); }
  MetricFamilies metric_families() const;

 private:
  struct Entry {
    std::shared_ptr<ScanJob> job;
    Deadline expiry;
  };
  using Entries = std::map<std::string, Entry>;

  std::shared_ptr<ScanJob> find_locked(const std::string& key) REQUIRES_LOCK(mutex_);
  Entries::iterator erase(Entries::iterator entry) REQUIRES_LOCK(mutex_);
  void erase_expired() REQUIRES_LOCK(mutex_);
  /// Takes the next job off the queue. Null once a stop is requested.
  std::shared_ptr<ScanJob> await_job(const std::stop_token& stop);
  void work(const std::stop_token& stop);

  MemorySemaphore& memory_;
  Metrics& metrics_;
  const ScanSchedule schedule_;
  ExpectedRetries retries_;
  mutable Mutex mutex_;
  std::condition_variable_any queued_;
  Entries entries_ GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<ScanJob>> queue_ GUARDED_BY(mutex_);
  std::size_t running_ GUARDED_BY(mutex_) = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace crdgate
