#include "cli/serve.hpp"

#include <stdexcept>

#include <fmt/format.h>

#include "cli/files.hpp"
#include "cluster/client.hpp"
#include "server/probe.hpp"

namespace crdgate {

ExitStatus run_serve(const ServeOptions& options) {
  if (options.memory_limit < ProcessMemory::least_limit) {
    throw std::runtime_error(
        fmt::format("--memory-limit must be at least {}Mi", ProcessMemory::least_limit >> 20U));
  }
  run_server(options, load_policy(options.policy_file));
  return ExitStatus::success;
}

ExitStatus run_probe(const ProbeOptions& options) {
  ApiClient cluster(load_kubeconfig(options.kubeconfig, options.context));
  const auto answered =
      await_webhook(cluster, options.mode, deadline_in(options.timeout),
                    [](const std::string& miss) { fmt::print(stderr, "waiting: {}\n", miss); });
  if (!answered) {
    fmt::print(stderr, "crdgate: error: the webhook did not answer as wanted within --timeout\n");
    return ExitStatus::findings;
  }
  fmt::print("{}\n", probe_warning(*answered));
  return ExitStatus::success;
}

}  // namespace crdgate
