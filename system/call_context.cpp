#include "system/call_context.hpp"

#include <algorithm>

#include "system/error.hpp"

namespace crdgate {

CallContext CallContext::within(std::chrono::steady_clock::duration time) const {
  return {std::min(deadline, deadline_in(time)), stop, limits};
}

void CallContext::throw_if_stopped() const {
  if (stop.stop_requested()) throw ClusterError(ClusterError::Kind::cancelled, "the call was cancelled");
}

void CallContext::sleep(std::chrono::milliseconds time) const {
  if (!sleep_unless_stopped(stop, time)) throw_if_stopped();
}

bool sleep_unless_stopped(const std::stop_token& stop, std::chrono::steady_clock::duration time) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, time, [] { return false; });
  return !stop.stop_requested();
}

bool CallMutex::try_lock(const CallContext& context) {
  std::unique_lock lock(mutex_);
  if (!unlocked_.wait_until(lock, context.stop, context.deadline, [this] { return !is_locked_; })) {
    context.throw_if_stopped();
    return false;
  }
  is_locked_ = true;
  return true;
}

void CallMutex::unlock() {
  const std::scoped_lock lock(mutex_);
  is_locked_ = false;
  unlocked_.notify_all();
}

}  // namespace crdgate
