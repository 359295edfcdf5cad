#pragma once

#include <string>

#include "cli/report/exit_status.hpp"
#include "cluster/migrate/restore.hpp"

namespace crdgate {

struct RestoreOptions : RestoreRequest {
  std::string folder;
  std::string kubeconfig;
  std::string context;
};

/// Puts back what the objects of a backup have lost, with the user's credentials.
ExitStatus run_restore(RestoreOptions options);

}  // namespace crdgate
