#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "system/deadline.hpp"

namespace crdgate {

struct HttpAnswer {
  unsigned status = 200;
  std::string_view content_type;
  std::string body;
};

/// This status is sent with `Retry-After`, which makes the API server call again.
inline constexpr unsigned too_many_requests = 429;
inline constexpr unsigned method_not_allowed = 405;

HttpAnswer plain_answer(unsigned status, std::string_view line);

/// A request's target without its query.
std::string_view path_of(std::string_view target);

/// The times by which a review must move on, for its answer to arrive within the `timeout` in its query.
struct ReviewDeadlines {
  /// Counted from now.
  explicit ReviewDeadlines(std::string_view target);

  std::chrono::steady_clock::time_point start;
  std::chrono::milliseconds timeout;
  /// A denial waits this long for the rest of a scan, so that a short one gives exact counts.
  Deadline early_denial;
  /// A review that has no memory yet gets 429, early enough for the API server to send it again.
  Deadline admit;
  /// One that holds memory waits longer. Otherwise, under steady overload, bodies would be read only to be
  /// dropped. A review waits this long for a scan too.
  Deadline begin;
  /// After a scan, a review waits this long for the memory to finish.
  Deadline resume;
  /// Calls to the cluster end, which leaves time to answer.
  Deadline last_call;
  /// All work ends.
  Deadline finish;
  /// If not, an overloaded server answers "not yet" instead of HTTP 429, and the client tries again.
  bool allows_another_call = true;
};

}  // namespace crdgate
