// What a verdict rests on, against real lists, watch caches and watches.

#include <thread>

#include <fmt/format.h>

#include "cluster/store/installed_crds.hpp"
#include "tests/apiserver/registration.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

std::string evidence_crd(const std::string& group, const std::string& properties) {
  Value crd = parse_json(widgets_crd(object_of(properties)));
  crd.find("metadata")->set("name", "widgets." + group);
  crd.find("spec")->set("group", group);
  return to_json(crd);
}

void check_writes_are_seen(ControlPlane& plane, const std::string& group, const std::string& verbs) {
  const std::string size = R"("size":{"type":"integer"})";
  const std::string stored =
      to_json(plane.create_object(parse_json(evidence_crd(group, size + R"(,"note":{"type":"string"})"))));
  const std::string widgets = fmt::format("/apis/{}/v1/namespaces/default/widgets", group);
  // More than one page, so that a scan catches up by a watch.
  for (int i = 0; i < 510; ++i) {
    plane.create(fmt::format(
        "{{apiVersion: {}/v1, kind: Widget, metadata: {{name: w{}}}, spec: {{size: 1}}}}", group, i));
  }
  const auto set_spec = [&](const std::string& name, const std::string& spec) {
    plane.client().call({.method = "PATCH",
                         .path = fmt::format("{}/{}", widgets, name),
                         .body = fmt::format(R"({{"spec":{}}})", spec),
                         .content_type = "application/merge-patch+json"},
                        soon());
  };
  const std::string rules = fmt::format(
      "[{{apiGroups: [{}], resources: [widgets], verbs: [{}]}},"
      " {{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list]}}]",
      group, verbs);
  const Webhook webhook(
      {"--kubeconfig", plane.kubeconfig_for(group, rules), "--audit-interval=0", "--no-events"});
  const auto verdict = [&](std::string_view more = {}) {
    return to_json(webhook.await_verdict(review_of(evidence_crd(group, size), stored, more)));
  };

  CHECK_THAT(verdict(R"("dryRun":true,)"), has_text(R"("allowed":true)") && has_text("of 510 checked"));
  set_spec("w7", R"({"note":"precious"})");
  // The revision moves on, and the cache of the widgets hears of that only from etcd.
  plane.create(fmt::format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}}}", group));
  CHECK_THAT(verdict(), has_text(R"("allowed":false)") && has_text("default/w7"));

  set_spec("w7", R"({"note":null})");
  std::jthread controller([&](const std::stop_token& stop) {
    for (int i = 0; sleep_unless_stopped(stop, std::chrono::milliseconds(20)); ++i) {
      set_spec("w8", fmt::format(R"({{"size":{}}})", i));
    }
  });
  CHECK_THAT(verdict(), has_text(R"("allowed":true)") && has_text("of 510 checked"));
  controller = {};
  plane.client().call({.method = "DELETE", .path = crd_path("widgets." + group)}, soon());
  CHECK(wait_until([&] { return !fetch_crd(plane.client(), "widgets." + group, soon()); }));
}

TEST_CASE("a write after a dry run denies, its repair passes, and a busy controller holds nothing up") {
  SECTION("with a watch") {
    check_writes_are_seen(control_plane(), "watched.evidence.test", "list, watch");
  }
  SECTION("with only a list") {
    check_writes_are_seen(control_plane(), "listed.evidence.test", "list");
  }
  SECTION("without progress notifications") {
    ControlPlane quiet(control_plane().binaries(), false);
    check_writes_are_seen(quiet, "quiet.evidence.test", "list, watch");
  }
}

TEST_CASE("a create of an installed CRD gets the API server's answer, and a real create is reviewed") {
  const std::string broken = CRDGATE_SOURCE_DIR "/examples/broken.yaml";
  const auto create = [&] { return control_plane().kubectl({"create", "-f", broken}); };
  REQUIRE(create().ok());
  const RegisteredWebhook webhook;
  CHECK_THAT(create().err, has_text("AlreadyExists") && !has_text("denied the request"));
  REQUIRE(control_plane().kubectl({"delete", "crd", "workers.example.com"}).ok());
  CHECK_THAT(create().err, has_text("scale-selector-not-string"));
}

}  // namespace
}  // namespace crdgate::test
