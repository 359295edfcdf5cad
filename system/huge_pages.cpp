#include "system/huge_pages.hpp"

#include <cstdint>

#include <malloc.h>
#include <sys/mman.h>

namespace crdgate {

HugePageHeap::HugePageHeap() {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  constexpr std::size_t size = 8 * huge_page;
  // The block must come from the heap, and stay in it when it shrinks.
  mallopt(M_MMAP_THRESHOLD, 2 * size);
  mallopt(M_TRIM_THRESHOLD, 2 * size);
  auto* block = static_cast<char*>(std::malloc(size));
  if (block == nullptr) return;
  const std::size_t gap = huge_page - reinterpret_cast<std::uintptr_t>(block) % huge_page;
  madvise(block + gap, size - huge_page, MADV_HUGEPAGE);
  gap_.reset(std::realloc(block, gap));
}

}  // namespace crdgate
