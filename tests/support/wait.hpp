#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <thread>

namespace crdgate::test {

/// Asks at growing intervals until `condition` holds. False if it still does not at the limit.
[[nodiscard]] inline bool wait_until(const std::function<bool()>& condition,
                                     std::chrono::milliseconds limit = std::chrono::seconds(30)) {
  using std::chrono::steady_clock;
  const auto start = steady_clock::now();
  while (!condition()) {
    const auto waited = steady_clock::now() - start;
    if (waited > limit) return false;
    std::this_thread::sleep_for(std::clamp<steady_clock::duration>(waited / 10, std::chrono::milliseconds(1),
                                                                   std::chrono::milliseconds(100)));
  }
  return true;
}

}  // namespace crdgate::test
