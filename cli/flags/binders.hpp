#pragma once

#include <functional>

#include <CLI/CLI.hpp>

#include "cli/report/exit_status.hpp"

namespace crdgate {

using Action = std::function<ExitStatus()>;

// Each function binds a command's flags to its options, and returns what runs it once they are parsed.

Action bind_check(CLI::App& command);
Action bind_diff(CLI::App& command);
Action bind_test(CLI::App& command);
Action bind_audit(CLI::App& command);
Action bind_rules(CLI::App& command);

Action bind_migrate(CLI::App& command);
Action bind_restore(CLI::App& command);

Action bind_serve(CLI::App& command);
Action bind_probe(CLI::App& command);

}  // namespace crdgate
