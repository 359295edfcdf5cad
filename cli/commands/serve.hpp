#pragma once

#include <string>

#include "cli/report/exit_status.hpp"
#include "server/server.hpp"

namespace crdgate {

struct ServeOptions : ServerOptions {
  std::string policy_file;
};

/// Runs the webhook until it is told to stop. Outside a pod it listens on loopback, unless given an address:
/// whoever can ask for a review learns about the objects that the user's kubeconfig can read.
ExitStatus run_serve(ServeOptions options);

}  // namespace crdgate
