#include "server/scans/list_grant.hpp"

#include "tests/support/catch.hpp"
#include "tests/support/stub_server.hpp"
#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("the role gets list and watch on each CRD, but on none in a built-in group") {
  std::mutex mutex;
  std::string role = "{}";
  const StubServer api(StubServer::for_each_request([&](const Peer::Request& request, Peer& peer) {
    const std::scoped_lock lock(mutex);
    if (request.line.find("dryRun") != std::string::npos) {
      return peer.respond(422, R"({"message": "ValidatingAdmissionPolicy 'granted' denied request"})");
    }
    if (request.line.starts_with("PUT")) role = request.body;
    if (request.line.find("clusterroles") != std::string::npos) return peer.respond(200, role);
    peer.respond(200, R"({"metadata": {}, "items": [{"metadata": {"name": "things.networking.k8s.io"}},
                                                    {"metadata": {"name": "routes.gateway.networking.k8s.io"}}]})");
  }));
  ApiClient client({.server = api.url()});
  ListGrant grant(client, "granted");
  const Deadline deadline = deadline_in(std::chrono::seconds(20));
  CHECK(grant.is_about_to_allow("routes.gateway.networking.k8s.io", deadline));
  CHECK_FALSE(grant.is_about_to_allow("things.networking.k8s.io", deadline));
  const std::scoped_lock lock(mutex);
  CHECK(
      role ==
      R"({"rules":[{"apiGroups":["gateway.networking.k8s.io"],"resources":["routes"],"verbs":["list","watch"]}]})");
}

TEST_CASE("once the policy is in force, the role is granted with no review to prompt it") {
  std::atomic<bool> is_in_force = false;
  std::atomic<int> dry_runs = 0;
  std::atomic<int> writes = 0;
  const StubServer api(StubServer::for_each_request([&](const Peer::Request& request, Peer& peer) {
    if (request.line.find("dryRun") != std::string::npos) {
      const bool refuses = is_in_force;
      ++dry_runs;
      return peer.respond(
          refuses ? 422 : 200,
          refuses ? R"({"message": "ValidatingAdmissionPolicy 'granted' denied request"})" : "{}");
    }
    if (request.line.starts_with("PUT")) ++writes;
    peer.respond(200, R"({"metadata": {}, "items": [{"metadata": {"name": "widgets.example.com"}}]})");
  }));
  ApiClient client({.server = api.url()});
  const ListGrant grant(client, "granted");
  REQUIRE(wait_until([&] { return dry_runs > 0; }));
  CHECK(writes == 0);
  is_in_force = true;
  CHECK(wait_until([&] { return writes == 1; }));
}

}  // namespace
}  // namespace crdgate::test
