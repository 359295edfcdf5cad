#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <map>

#include "system/call_context.hpp"
#include "system/mutex.hpp"

namespace crdgate {

/// Why a job could not have more memory.
enum class Shortage {
  none,
  /// Other jobs hold the memory, so a retry may succeed.
  contended,
  /// The job needs more than any one job may have.
  too_large,
};

/// Shares a fixed amount of memory between jobs: reviews, scans and audits. For any number of threads.
///
/// Before its job starts, a lease queues for memory. It gets more only while all that it expects to need is
/// free, so half-read bodies cannot use up the total and then wait for one another.
///
/// Once running, only the oldest job may wait for more; any other is stopped. So one job always finishes.
///
/// A scan holds its memory for minutes, so no review waits for it: it takes what is free, and otherwise waits
/// behind everything else. Only the oldest scan may take the scans' total past half.
class MemorySemaphore {
 public:
  class Lease;

  enum class Priority { review, scan };

  /// A job may take the `overdraft` on top of the `total` while no other lease holds or wants memory.
  explicit MemorySemaphore(std::size_t total, std::size_t overdraft = 0)
      : total_(total), overdraft_(overdraft) {}

  std::size_t total() const { return total_; }
  std::size_t most_for_one_job() const { return total_ + overdraft_; }
  /// The most to reserve on an estimate. The rest lets small jobs run beside the largest.
  std::size_t largest_estimate() const {
    return (total_ - std::min<std::size_t>(held_by_scans_, total_)) / 8 * 7;
  }
  std::size_t reserved() const;

 private:
  /// Ordered by how much must be free.
  using Queue = std::multimap<std::size_t, Lease*>;

  std::size_t available() const REQUIRES_LOCK(mutex_) { return reserved_ < total_ ? total_ - reserved_ : 0; }
  void set_held(Lease& lease, std::size_t bytes) REQUIRES_LOCK(mutex_);
  void serve_waiters() REQUIRES_LOCK(mutex_);
  void refuse_leases_that_block_oldest() REQUIRES_LOCK(mutex_);

  const std::size_t total_;
  const std::size_t overdraft_;
  mutable Mutex mutex_;
  std::size_t reserved_ GUARDED_BY(mutex_) = 0;
  Queue queue_ GUARDED_BY(mutex_);
  /// Oldest first.
  std::list<Lease*> running_ GUARDED_BY(mutex_);
  std::list<Lease*> running_scans_ GUARDED_BY(mutex_);
  /// Part of `reserved_`.
  std::atomic<std::size_t> held_by_scans_ = 0;
  /// What the oldest job is waiting to hold in all, or 0. Meanwhile the queue gets nothing.
  std::size_t oldest_needs_ GUARDED_BY(mutex_) = 0;
  std::condition_variable_any released_;
};

/// The memory that one job holds, until this object is destroyed. For one thread at a time.
class MemorySemaphore::Lease {
 public:
  enum class State { granted, queued, refused };

  /// `on_dequeued` is called when a queued request is granted or refused: on any thread, under the lock.
  explicit Lease(MemorySemaphore& semaphore, std::function<void()> on_dequeued = [] {});
  Lease(MemorySemaphore& semaphore, Priority priority) : semaphore_(semaphore), priority_(priority) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease();

  /// Before the job starts: asks to hold `bytes` in all, on the way to `expected`. It does not block.
  void request(std::size_t bytes, std::size_t expected);
  State state() const;

  /// For a scan's lease: covers memory that a running review already holds, and is about to leave behind.
  /// False if the scans' share is full.
  [[nodiscard]] bool adopt(std::size_t bytes);

  /// Takes all that another review's lease holds.
  void take_over(Lease& other);

  void start_job();
  /// After `start_job`: grows to `wanted`. The oldest job settles for `needed`, and waits for that as long as
  /// the context allows.
  Shortage grow(std::size_t needed, std::size_t wanted, const CallContext& context);
  void shrink_to(std::size_t bytes);
  /// Keeps at most `bytes`. The lease may then start another job.
  void end_job(std::size_t bytes);

  std::size_t held() const;
  /// Whether no other lease holds or wants memory.
  bool is_alone() const;
  MemorySemaphore& semaphore() const { return semaphore_; }

 private:
  friend class MemorySemaphore;

  Shortage grow_scan(std::size_t needed, std::size_t wanted, const CallContext& context);
  void hold(std::size_t bytes) REQUIRES_LOCK(semaphore_.mutex_);
  bool has_no_rival() const REQUIRES_LOCK(semaphore_.mutex_) {
    return semaphore_.reserved_ == held_ && semaphore_.queue_.empty();
  }

  MemorySemaphore& semaphore_;
  Priority priority_ = Priority::review;
  std::function<void()> on_dequeued_;
  State state_ = State::granted;
  std::size_t held_ = 0;
  std::size_t requested_ = 0;
  Queue::iterator place_;
};

}  // namespace crdgate
