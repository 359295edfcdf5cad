#include "server/admission/shed_calls.hpp"

#include "server/admission/admission_review.hpp"

namespace crdgate {

void ShedCalls::add(const std::string& uid, const ReviewDeadlines& deadlines) {
  constexpr std::size_t most_calls = 4096;
  const MutexLock lock(mutex_);
  if (by_uid_.size() < most_calls) by_uid_.try_emplace(uid, deadlines);
}

void ShedCalls::restore_deadlines(std::string_view body, ReviewDeadlines& deadlines) {
  const MutexLock lock(mutex_);
  std::erase_if(by_uid_,
                [&](const auto& call) { return call.second.start + call.second.timeout <= deadlines.start; });
  if (by_uid_.empty()) return;
  const auto call = by_uid_.extract(decode_envelope(body).uid);
  if (!call || call.mapped().timeout != deadlines.timeout) return;
  deadlines = call.mapped();
  deadlines.admit = deadlines.begin;
  deadlines.allows_another_call = false;
}

}  // namespace crdgate
