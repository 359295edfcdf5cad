#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <thread>
#include <vector>

namespace crdgate {

/// Calls `work` for each number below `count`, on up to `threads` threads. What it throws passes through.
inline void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work,
                                 std::size_t threads = std::thread::hardware_concurrency()) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    for (std::size_t i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> helpers;
  for (std::size_t i = 1; i < std::min(threads, count); ++i)
    helpers.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (auto& helper : helpers) helper.get();
}

}  // namespace crdgate
