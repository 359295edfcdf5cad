#pragma once

#include <chrono>

namespace crdgate {

using Deadline = std::chrono::steady_clock::time_point;

inline Deadline deadline_in(std::chrono::steady_clock::duration time) {
  return std::chrono::steady_clock::now() + time;
}

inline std::chrono::milliseconds time_until(Deadline deadline) {
  return std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
}

}  // namespace crdgate
