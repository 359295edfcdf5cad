#include "cli/commands/serve.hpp"

#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>

#include "cli/input/files.hpp"

namespace crdgate {

ExitStatus run_serve(ServeOptions options) {
  if (options.memory_limit < ProcessMemory::least_limit) {
    throw std::runtime_error(
        fmt::format("--memory-limit must be at least {}Mi", ProcessMemory::least_limit >> 20U));
  }
  // The kubelet sets this variable in every container, with or without a service account's token.
  const char* api_server = std::getenv("KUBERNETES_SERVICE_HOST");
  const bool is_in_pod = api_server != nullptr && *api_server != '\0';
  if (options.listen.address.empty() && !is_in_pod) options.listen.address = "127.0.0.1";
  run_server(options, load_policy(options.policy_file));
  return ExitStatus::success;
}

}  // namespace crdgate
