#pragma once

#include <cstddef>

namespace crdgate {

constexpr std::size_t mib(std::size_t count) {
  return count << 20U;
}

/// Tunes the allocator, and measures the whole process. For any number of threads.
class ProcessMemory {
 public:
  /// The part of the memory limit that jobs do not get: the program, its connections and their sockets.
  static constexpr std::size_t overhead = mib(48);
  /// The part of the overhead that only a busy server needs, so that a lone job may borrow it.
  static constexpr std::size_t overdraft = mib(16);
  static constexpr std::size_t least_limit = 2 * overhead;

  /// Construct it before any thread starts.
  ProcessMemory();
  ProcessMemory(const ProcessMemory&) = delete;
  ProcessMemory& operator=(const ProcessMemory&) = delete;
  ~ProcessMemory();

  std::size_t resident() const;

  /// Returns freed memory to the system.
  static void trim();
  /// Trims only if much is resident, because a review is faster on pages that are already mapped.
  void trim_if_large() const;

 private:
  /// /proc/self/statm. It is kept open, so that it can be read when file descriptors have run out.
  int statistics_;
};

}  // namespace crdgate
