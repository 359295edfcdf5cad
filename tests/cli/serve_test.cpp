#include "tests/support/catch.hpp"
#include "tests/support/process.hpp"
#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

/// The log of a server, up to the line that says where it listens.
std::string log_of_start(const std::optional<std::string>& api_server, const Command& flags = {}) {
  const TempFolder files;
  Command command{crdgate_program(), "serve", "--port=" + std::to_string(free_port()),
                  "--health-port=" + std::to_string(free_port()), "--tls-ca-output-file=" + files / "ca.crt"};
  command.insert(command.end(), flags.begin(), flags.end());
  // With no port, tests that run in a pod do not touch its cluster.
  Process server(
      command, {.env = {{"KUBERNETES_SERVICE_HOST", api_server}, {"KUBERNETES_SERVICE_PORT", std::nullopt}}});
  CHECK(wait_until([&] { return server.err().find("healthPort") != std::string::npos; }));
  return server.err();
}

TEST_CASE("serve listens on loopback, unless it runs in a pod or is given an address") {
  CHECK_THAT(log_of_start(std::nullopt), has_text(R"("address":"127.0.0.1")"));
  CHECK_THAT(log_of_start(std::nullopt, {"--bind-address=127.0.0.2"}), has_text(R"("address":"127.0.0.2")"));
  CHECK_THAT(log_of_start("127.0.0.1"), has_text(R"("address":"::")") || has_text(R"("address":"0.0.0.0")"));
}

}  // namespace
}  // namespace crdgate::test
