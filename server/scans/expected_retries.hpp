#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>

#include "system/mutex.hpp"

namespace crdgate {

/// One attempt of a client to make a change: its first request, and its retries after each "not yet".
struct Apply {
  /// When the first request arrived.
  std::chrono::steady_clock::time_point began;
  /// How often it has been answered "not yet".
  std::size_t deferrals = 0;
};

/// Tells a retry from a new apply of the same change. Their requests are alike, but a client retries exactly
/// when it was told to. For any number of threads.
class ExpectedRetries {
 public:
  using TimePoint = std::chrono::steady_clock::time_point;

  /// How long after its pause a retry may arrive.
  static constexpr std::chrono::seconds grace{5};

  /// `request` identifies the change and who asks for it.
  void expect(const std::string& request, Apply apply, TimePoint due);
  /// The apply that was expected back at this time, or else one that begins with this request.
  Apply identify(const std::string& request, TimePoint arrival);

 private:
  struct Retry {
    Apply apply;
    TimePoint due;
  };

  Mutex mutex_;
  std::multimap<std::string, Retry> retries_ GUARDED_BY(mutex_);
};

}  // namespace crdgate
