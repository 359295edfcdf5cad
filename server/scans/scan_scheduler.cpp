#include "server/scans/scan_scheduler.hpp"

#include <algorithm>

#include "server/memory/process_memory.hpp"

namespace crdgate {

using namespace std::chrono_literals;

ScanScheduler::ScanScheduler(MemorySemaphore& memory, Metrics& metrics, ScanSchedule schedule)
    : memory_(memory), metrics_(metrics), schedule_(std::move(schedule)) {
  for (std::size_t i = 0; i < schedule_.threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  threads_.emplace_back([this](const std::stop_token& stop) {
    while (sleep_unless_stopped(stop, 1s)) {
      const MutexLock lock(mutex_);
      erase_expired();
    }
  });
}

ScanScheduler::~ScanScheduler() {
  const MutexLock lock(mutex_);
  for (auto entry = entries_.begin(); entry != entries_.end();) entry = erase(entry);
}

bool ScanScheduler::is_empty() const {
  const MutexLock lock(mutex_);
  return entries_.empty();
}

std::shared_ptr<ScanJob> ScanScheduler::find(const std::string& key) {
  const MutexLock lock(mutex_);
  return find_locked(key);
}

std::shared_ptr<ScanJob> ScanScheduler::find_or_start(const std::string& key, ScanOrder order,
                                                      const ScanJob* outdated) {
  const MutexLock lock(mutex_);
  if (auto job = find_locked(key); job && job.get() != outdated) return job;
  auto input = std::make_unique<MemorySemaphore::Lease>(memory_, MemorySemaphore::Priority::scan);
  if (!input->adopt(order.input_bytes)) return nullptr;
  auto job = std::make_shared<ScanJob>(std::move(order), std::move(input));
  entries_[key] = {job, schedule_.now() + schedule_.for_retry};
  queue_.push_back(job);
  queued_.notify_one();
  return job;
}

void ScanScheduler::note_verdict(const std::string& key, const ScanJob& job) {
  if (job.progress().has_gaps) return discard(key, job);
  const MutexLock lock(mutex_);
  const auto entry = entries_.find(key);
  if (entry == entries_.end() || entry->second.job.get() != &job) return;
  entry->second.expiry = schedule_.now() + schedule_.after_verdict;
}

void ScanScheduler::discard(const std::string& key, const ScanJob& job) {
  const MutexLock lock(mutex_);
  const auto entry = entries_.find(key);
  if (entry != entries_.end() && entry->second.job.get() == &job) erase(entry);
}

MetricFamilies ScanScheduler::metric_families() const {
  const MutexLock lock(mutex_);
  return {{"crdgate_scans",
           "Scans of stored objects in the background.",
           {{static_cast<double>(running_), {{"state", "running"}}},
            {static_cast<double>(queue_.size()), {{"state", "queued"}}}}}};
}

std::shared_ptr<ScanJob> ScanScheduler::find_locked(const std::string& key) {
  erase_expired();
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) return nullptr;
  entry->second.expiry = schedule_.now() + schedule_.for_retry;
  return entry->second.job;
}

ScanScheduler::Entries::iterator ScanScheduler::erase(Entries::iterator entry) {
  entry->second.job->stop();
  std::erase(queue_, entry->second.job);
  return entries_.erase(entry);
}

void ScanScheduler::erase_expired() {
  const Deadline now = schedule_.now();
  for (auto entry = entries_.begin(); entry != entries_.end();) {
    entry = entry->second.expiry <= now ? erase(entry) : std::next(entry);
  }
}

std::shared_ptr<ScanJob> ScanScheduler::await_job(const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  if (!queued_.wait(mutex_, stop, [this]() REQUIRES_LOCK(mutex_) { return !queue_.empty(); })) return nullptr;
  std::shared_ptr<ScanJob> job = std::move(queue_.front());
  queue_.pop_front();
  ++running_;
  return job;
}

void ScanScheduler::work(const std::stop_token& stop) {
  while (const std::shared_ptr<ScanJob> job = await_job(stop)) {
    const auto start = std::chrono::steady_clock::now();
    const bool has_ended = job->run([this](std::size_t count) { count_objects_read(count); });
    metrics_.count_scan(!has_ended                 ? ScanEnd::stopped
                        : job->progress().has_gaps ? ScanEnd::incomplete
                                                   : ScanEnd::complete,
                        std::chrono::steady_clock::now() - start);
    ProcessMemory::trim();
    const MutexLock lock(mutex_);
    --running_;
    if (!has_ended && !job->is_stopped()) queue_.push_back(job);
  }
}

}  // namespace crdgate
