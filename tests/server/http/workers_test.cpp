#include "server/http/workers.hpp"

#include <future>
#include <set>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("No review waits for a worker while the others wait for the API server") {
  std::promise<void> answer;
  const std::shared_future<void> answered = answer.get_future();
  std::atomic<std::size_t> started = 0;
  Workers workers;

  for (std::size_t i = 0; i < worker_count; ++i) {
    workers.post([&] {
      ++started;
      answered.wait();
    });
  }

  CHECK(wait_until([&] { return started == worker_count; }));
  answer.set_value();
}

TEST_CASE("Reviews that come one after another run on one thread") {
  std::set<std::thread::id> threads;
  Workers workers;

  for (std::size_t i = 0; i < 2 * worker_count; ++i) {
    std::promise<void> held_by_job;
    const std::future<void> job_is_destroyed = held_by_job.get_future();
    workers.post([&, held = std::move(held_by_job)] { threads.insert(std::this_thread::get_id()); });
    job_is_destroyed.wait();
  }

  CHECK(threads.size() == 1);
}

}  // namespace
}  // namespace crdgate::test
