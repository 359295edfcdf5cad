#include "server/memory/memory_semaphore.hpp"

#include <algorithm>
#include <utility>

namespace crdgate {

std::size_t MemorySemaphore::reserved() const {
  const MutexLock lock(mutex_);
  return reserved_;
}

void MemorySemaphore::set_held(Lease& lease, std::size_t bytes) {
  reserved_ = reserved_ - lease.held_ + bytes;
  if (lease.priority_ == Priority::scan) held_by_scans_ = held_by_scans_ - lease.held_ + bytes;
  lease.held_ = bytes;
}

void MemorySemaphore::serve_waiters() {
  released_.notify_all();
  if (oldest_needs_ > 0) return refuse_leases_that_block_oldest();
  while (!queue_.empty() && queue_.begin()->first <= available()) {
    Lease& next = *queue_.extract(queue_.begin()).mapped();
    set_held(next, std::max(next.requested_, next.held_));
    next.state_ = Lease::State::granted;
    next.on_dequeued_();
  }
}

/// A queued lease may hold a body. It waits for the oldest job, so that job must not wait for it.
void MemorySemaphore::refuse_leases_that_block_oldest() {
  std::size_t spare = total_ - oldest_needs_;
  for (auto entry = queue_.begin(); entry != queue_.end();) {
    Lease& lease = *entry->second;
    if (lease.held_ <= spare) {
      spare -= lease.held_;
      ++entry;
      continue;
    }
    entry = queue_.erase(entry);
    lease.state_ = Lease::State::refused;
    lease.on_dequeued_();
  }
}

MemorySemaphore::Lease::Lease(MemorySemaphore& semaphore, std::function<void()> on_dequeued)
    : semaphore_(semaphore), on_dequeued_(std::move(on_dequeued)) {}

MemorySemaphore::Lease::~Lease() {
  end_job(0);
}

void MemorySemaphore::Lease::end_job(std::size_t bytes) {
  const MutexLock lock(semaphore_.mutex_);
  if (state_ == State::queued) semaphore_.queue_.erase(place_);
  state_ = State::granted;
  semaphore_.running_.remove(this);
  semaphore_.running_scans_.remove(this);
  semaphore_.set_held(*this, std::min(bytes, held_));
  semaphore_.serve_waiters();
}

void MemorySemaphore::Lease::shrink_to(std::size_t bytes) {
  const MutexLock lock(semaphore_.mutex_);
  semaphore_.set_held(*this, std::min(bytes, held_));
  semaphore_.serve_waiters();
}

bool MemorySemaphore::Lease::adopt(std::size_t bytes) {
  const MutexLock lock(semaphore_.mutex_);
  if (semaphore_.held_by_scans_ > 0 && semaphore_.held_by_scans_ + bytes > semaphore_.total_ / 2)
    return false;
  hold(bytes);
  return true;
}

void MemorySemaphore::Lease::take_over(Lease& other) {
  const MutexLock lock(semaphore_.mutex_);
  hold(held_ + other.held_);
  semaphore_.set_held(other, 0);
}

void MemorySemaphore::Lease::request(std::size_t bytes, std::size_t expected) {
  const MutexLock lock(semaphore_.mutex_);
  if (bytes <= held_) return;
  const std::size_t lacking = std::max(bytes, expected) - held_;
  if (semaphore_.oldest_needs_ == 0 && lacking <= semaphore_.available()) return hold(bytes);
  requested_ = bytes;
  state_ = State::queued;
  place_ = semaphore_.queue_.emplace(lacking, this);
  semaphore_.serve_waiters();
}

MemorySemaphore::Lease::State MemorySemaphore::Lease::state() const {
  const MutexLock lock(semaphore_.mutex_);
  return state_;
}

void MemorySemaphore::Lease::start_job() {
  const MutexLock lock(semaphore_.mutex_);
  (priority_ == Priority::scan ? semaphore_.running_scans_ : semaphore_.running_).push_back(this);
}

Shortage MemorySemaphore::Lease::grow(std::size_t needed, std::size_t wanted, const CallContext& context) {
  if (priority_ == Priority::scan) return grow_scan(needed, wanted, context);
  const MutexLock lock(semaphore_.mutex_);
  if (needed > semaphore_.most_for_one_job()) return Shortage::too_large;
  const auto within_reach = [this]()
                                REQUIRES_LOCK(semaphore_.mutex_) { return held_ + semaphore_.available(); };

  if (needed > semaphore_.total_) {
    if (needed > held_ && !has_no_rival()) return Shortage::contended;
    hold(needed);
    return Shortage::none;
  }
  if (semaphore_.running_.front() != this) {
    if (wanted > (semaphore_.oldest_needs_ > 0 ? held_ : within_reach())) return Shortage::contended;
    hold(wanted);
    return Shortage::none;
  }

  if (needed > within_reach()) {
    semaphore_.oldest_needs_ = needed;
    semaphore_.serve_waiters();
    semaphore_.released_.wait_until(
        semaphore_.mutex_, context.stop, context.deadline,
        [&]() REQUIRES_LOCK(semaphore_.mutex_) { return needed <= within_reach(); });
    semaphore_.oldest_needs_ = 0;
  }
  const bool fits = needed <= within_reach();
  if (fits) hold(std::min(wanted, within_reach()));
  semaphore_.serve_waiters();
  return fits ? Shortage::none : Shortage::contended;
}

Shortage MemorySemaphore::Lease::grow_scan(std::size_t needed, std::size_t wanted,
                                           const CallContext& context) {
  // Two scans can wait for each other's memory, until one gives up and starts again later.
  constexpr std::chrono::seconds patience{15};
  const MutexLock lock(semaphore_.mutex_);
  if (needed > semaphore_.total_) return Shortage::too_large;
  const auto within_reach = [this]() REQUIRES_LOCK(semaphore_.mutex_) {
    const std::size_t share =
        semaphore_.running_scans_.front() == this ? semaphore_.total_ : semaphore_.total_ / 2;
    const std::size_t unused_share = share - std::min<std::size_t>(semaphore_.held_by_scans_, share);
    return held_ + (semaphore_.oldest_needs_ > 0 ? 0 : std::min(semaphore_.available(), unused_share));
  };
  // Only the oldest goes on without the spare that covers a step between two checks.
  const auto fits = [&]() REQUIRES_LOCK(semaphore_.mutex_) {
    return (semaphore_.running_scans_.front() == this ? needed : wanted) <= within_reach();
  };
  if (!semaphore_.released_.wait_until(semaphore_.mutex_, context.stop, context.within(patience).deadline,
                                       fits)) {
    return Shortage::contended;
  }
  hold(std::min(wanted, within_reach()));
  return Shortage::none;
}

std::size_t MemorySemaphore::Lease::held() const {
  const MutexLock lock(semaphore_.mutex_);
  return held_;
}

bool MemorySemaphore::Lease::is_alone() const {
  const MutexLock lock(semaphore_.mutex_);
  return has_no_rival();
}

void MemorySemaphore::Lease::hold(std::size_t bytes) {
  semaphore_.set_held(*this, std::max(bytes, held_));
}

}  // namespace crdgate
