#pragma once

#include <string>

#include "cli/report/exit_status.hpp"
#include "cluster/migrate/migration.hpp"

namespace crdgate {

struct MigrateOptions : MigrationRequest {
  std::string kubeconfig;
  std::string context;
};

/// Moves a CRD's objects to its storage version, with the user's credentials.
ExitStatus run_migrate(MigrateOptions options);

}  // namespace crdgate
