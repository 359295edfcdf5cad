#pragma once

#include <functional>

#include "system/call_context.hpp"
#include "system/error.hpp"

namespace crdgate {

/// Whether the caller knows that an error is about to end, such as a 403 just after the right was granted.
using IsAboutToEnd = std::function<bool(const ClusterError&)>;

/// How long such an error is waited out.
inline constexpr std::chrono::seconds time_to_take_effect{10};

/// Makes a call until it succeeds, with growing pauses. Throws its ClusterError once the error has lasted too
/// long to be a passing one, or when the deadline is near. `is_about_to_end` may be empty.
void with_retries(const CallContext& context, const IsAboutToEnd& is_about_to_end,
                  const std::function<void()>& call);

/// Repeats a read, modify and write while another client's write comes first (409). Throws the last attempt's
/// conflict, and any other error at once.
template <typename Call>
auto retry_on_conflict(int attempts, const Call& call) {
  for (;;) {
    try {
      return call();
    } catch (const ClusterError& error) {
      if (error.code != 409 || --attempts <= 0) throw;
    }
  }
}

}  // namespace crdgate
