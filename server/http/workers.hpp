#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <utility>

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include "server/http/body_buffer.hpp"

namespace crdgate {

/// The threads that run reviews. One shared queue would use them in turn, and the freed blocks that each
/// thread caches would then split up the whole heap, which slows a review by up to a tenth.
class Workers {
 public:
  /// Runs the job on the first idle thread, and destroys it once that thread counts as idle again. A job that
  /// owns its review's lease therefore never makes the next one wait: see `worker_count`.
  template <typename Job>
  void post(Job job) {
    Worker& worker =
        *std::ranges::min_element(workers_, {}, [](const Worker& one) { return one.jobs.load(); });
    ++worker.jobs;
    boost::asio::post(worker.thread, [&worker, job = std::move(job)]() mutable {
      job();
      --worker.jobs;
    });
  }

 private:
  struct Worker {
    std::atomic<std::size_t> jobs = 0;
    boost::asio::thread_pool thread{1};
  };

  std::array<Worker, worker_count> workers_;
};

}  // namespace crdgate
