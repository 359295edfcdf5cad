#pragma once

#include <stdexcept>
#include <string>
#include <utility>

#include "validation/document/value.hpp"

namespace crdgate {

/// A cluster cannot be used, or a call to it failed. The message is one printable line that gives the cause.
class ClusterError : public std::runtime_error {
 public:
  enum class Kind {
    /// The kubeconfig, a file that it names, or its credential plugin.
    configuration,
    unreachable,
    timeout,
    /// The caller's stop token was triggered.
    cancelled,
    /// The answer is malformed or past a limit.
    unreadable,
    /// The server answered with an error: see `code` and `status`.
    refused,
  };

  ClusterError(Kind of_kind, const std::string& cause, int http_code = 0, Value answer = {})
      : std::runtime_error(cause), kind(of_kind), code(http_code), status(std::move(answer)) {}

  Kind kind;
  int code;
  /// For `unreadable`: the answer is past a limit, so asking again will not help.
  bool past_limit = false;
  /// For `unreachable`: the peer took the connection, and then closed or reset it.
  bool was_dropped = false;
  /// The server's Status object, if it sent one. Its message, which `what()` repeats, can quote stored
  /// values.
  Value status;
};

}  // namespace crdgate
