#include "server/scans/expected_retries.hpp"

#include <algorithm>
#include <vector>

namespace crdgate {

void ExpectedRetries::expect(const std::string& request, Apply apply, TimePoint due) {
  // A retry that is not remembered counts as a new apply, which is safe.
  constexpr std::size_t most_retries = 4096;
  const MutexLock lock(mutex_);
  if (retries_.size() < most_retries) retries_.emplace(request, Retry{apply, due});
}

Apply ExpectedRetries::identify(const std::string& request, TimePoint arrival) {
  const MutexLock lock(mutex_);
  std::erase_if(retries_, [&](const auto& entry) { return arrival > entry.second.due + grace; });
  const auto [first, last] = retries_.equal_range(request);
  // If several applies are due, this request may belong to any of them. So it is held to the one that began
  // last, which needs the newest evidence, and that one stays for the next request.
  std::vector<decltype(retries_)::iterator> due;
  for (auto entry = first; entry != last; ++entry) {
    if (entry->second.due <= arrival) due.push_back(entry);
  }
  if (due.empty()) return {arrival};
  const auto [oldest, newest] =
      std::ranges::minmax(due, {}, [](auto entry) { return entry->second.apply.began; });
  const Apply apply = newest->second.apply;
  retries_.erase(oldest);
  return apply;
}

}  // namespace crdgate
