#pragma once

#include <chrono>
#include <optional>

#include "system/call_context.hpp"
#include "system/error.hpp"

namespace crdgate {

/// How long an error must last before it counts as more than a passing one. Zero if asking again cannot help.
std::chrono::milliseconds patience_for(const ClusterError& error);

/// The growing pauses between the attempts at one call.
class Backoff {
 public:
  /// Pauses and returns true, unless the failures have outlasted `patience` or the deadline is near. Throws
  /// ClusterError if stopped.
  bool wait(std::chrono::milliseconds patience, const CallContext& context);

 private:
  std::optional<std::chrono::steady_clock::time_point> first_failure_;
  std::chrono::milliseconds pause_{50};
};

}  // namespace crdgate
