// What `audit` makes of faults that a real API server does not produce on demand.

#include <atomic>

#include "tests/support/catch.hpp"
#include "tests/support/process.hpp"
#include "tests/support/reviews.hpp"
#include "tests/support/stub_server.hpp"

namespace crdgate::test {
namespace {

/// The audit before an upgrade, which lists the widgets once for each release.
Outcome audit_with_refused_lists(int refused) {
  std::atomic<int> lists = 0;
  const StubServer api(StubServer::for_each_request([&](const Peer::Request& request, Peer& peer) {
    const auto asks_for = [&](std::string_view part) { return request.line.find(part) != std::string::npos; };
    if (asks_for("/version")) return peer.respond(200, R"({"gitVersion": "v1.34.0"})");
    if (asks_for("/customresourcedefinitions"))
      return peer.respond(200, R"({"metadata": {}, "items": [)" + widgets_crd(object_of("")) + "]}");
    if (asks_for("/widgets") && lists++ < refused) return peer.respond(403, "{}");
    peer.respond(200, R"({"metadata": {"resourceVersion": "1"}, "items": []})");
  }));
  const TempFolder files;
  return run({crdgate_program(), "audit", "--scan-objects", "--kube-version=1.36", "-o", "json",
              "--kubeconfig", files.write("kubeconfig", api.kubeconfig())});
}

TEST_CASE("an audit for a later release tells of a failed read, even if the next one works") {
  CHECK_THAT(audit_with_refused_lists(1).out, has_text("its objects were not read"));
  const Outcome whole = audit_with_refused_lists(0);
  CHECK(whole.ok());
  CHECK_THAT(whole.out, !has_text("its objects were not read"));
}

}  // namespace
}  // namespace crdgate::test
