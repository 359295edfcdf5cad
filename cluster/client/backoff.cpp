#include "cluster/client/backoff.hpp"

#include <algorithm>
#include <optional>

namespace crdgate {
namespace {

using namespace std::chrono_literals;

/// How long an error must last before it counts as more than a passing one. Zero if asking again cannot help.
std::chrono::milliseconds patience_for(const ClusterError& error) {
  constexpr auto for_restart = 30s;
  constexpr auto for_few_retries = 3500ms;
  switch (error.kind) {
    case ClusterError::Kind::configuration:
    case ClusterError::Kind::cancelled: return 0ms;
    case ClusterError::Kind::unreachable:
    case ClusterError::Kind::timeout: return for_restart;
    // The API server ends a streamed list short when its own time runs out.
    case ClusterError::Kind::unreadable: return error.past_limit ? 0ms : for_few_retries;
    case ClusterError::Kind::refused: break;
  }
  // The API server starts to serve a version a moment after the CRD that declares it is stored.
  if (error.code == 404) return 400ms;
  if (error.code == 410 || error.code == 500) return for_few_retries;
  return error.code == 429 || error.code > 500 ? for_restart : 0ms;
}

}  // namespace

void with_retries(const CallContext& context, const IsAboutToEnd& is_about_to_end,
                  const std::function<void()>& call) {
  constexpr std::chrono::milliseconds longest_pause = 2s;
  std::optional<std::chrono::steady_clock::time_point> first_failure;
  std::chrono::milliseconds patience{};
  for (std::chrono::milliseconds pause = 50ms;; pause = std::min(2 * pause, longest_pause)) {
    try {
      return call();
    } catch (const ClusterError& error) {
      // An API server that has just restarted can answer 403 or 404, so the patience never shrinks.
      patience = std::max(patience, patience_for(error));
      if (patience < time_to_take_effect && is_about_to_end && is_about_to_end(error)) {
        patience = time_to_take_effect;
      }
      const auto now = std::chrono::steady_clock::now();
      if (!first_failure) first_failure = now;
      // An attempt that the deadline cuts short would hide the error behind a timeout.
      if (now + pause > *first_failure + patience || 2 * pause >= time_until(context.deadline)) throw;
    }
    context.sleep(pause);
  }
}

}  // namespace crdgate
