#pragma once

#include <cstdlib>
#include <memory>

namespace crdgate {

/// While it lives, the megabytes that this thread allocates next lie in huge pages, if the kernel has them.
/// Otherwise page faults are a fifth of the time that it takes to read a large CRD.
///
/// It tunes the whole process's allocator, so it is not for the webhook, which has ProcessMemory.
class HugePageHeap {
 public:
  HugePageHeap();

 private:
  /// The rest of the heap up to the first huge page. It stays allocated, so that nothing else lands there.
  std::unique_ptr<void, void (*)(void*)> gap_{nullptr, std::free};
};

}  // namespace crdgate
