// What the webhook's account may read and write, with the roles and the policies that the chart renders.

#include <array>
#include <set>

#include <fmt/format.h>

#include "tests/apiserver/registration.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/chart.hpp"
#include "tests/support/wait.hpp"
#include "tests/support/widgets.hpp"
#include "validation/document/yaml.hpp"
#include "validation/rules/built_in_names.hpp"

namespace crdgate::test {
namespace {

const std::string chart_account = "system:serviceaccount:gate:crdgate";

/// Runs kubectl on those objects of the chart whose kind starts with `kind`.
bool with_chart(const std::string& verb, std::string_view kind, const std::string& values = {}) {
  std::string chosen;
  for (const Document& document : parse_documents(render_chart(values).out)) {
    if (document.value["kind"].text().starts_with(kind)) chosen += to_json(document.value);
  }
  return control_plane().kubectl({verb, "-f", "-"}, chosen).ok();
}

std::string crd_in(const std::string& group, const std::string& properties) {
  Value crd = parse_json(widgets_crd(object_of(properties)));
  crd.find("metadata")->set("name", "widgets." + group);
  crd.find("spec")->set("group", group);
  return to_json(crd);
}

/// Returns what the user is told of the CRD's creation.
std::string install_operator(const std::string& group) {
  ControlPlane& plane = control_plane();
  const Outcome created = plane.kubectl({"apply", "-f", "-"}, crd_in(group, R"("size":{"type":"integer"})"));
  REQUIRE(plane.kubectl({"wait", "--for=condition=Established", "crd/widgets." + group}).ok());
  plane.create(fmt::format(
      "{{apiVersion: {}/v1, kind: Widget, metadata: {{name: small}}, spec: {{size: 1}}}}", group));
  return created.err;
}

std::string harmful_update(const std::string& group) {
  return crd_in(group, R"("other":{"type":"integer"})");
}

/// Whether the denial names the harmed object, which the webhook must have read.
bool harm_is_found(const std::string& group) {
  const Outcome outcome =
      control_plane().kubectl({"apply", "--dry-run=server", "-f", "-"}, harmful_update(group));
  return !outcome.ok() && outcome.err.find("default/small") != std::string::npos;
}

/// The groups with a dot that the API server serves itself, with no CRD behind them.
std::set<std::string> groups_of_the_server() {
  const Value services = control_plane().client().get("/apis/apiregistration.k8s.io/v1/apiservices", soon());
  std::set<std::string> groups{"apiregistration.k8s.io"};
  for (const Value& service : services["items"].items()) {
    const std::string_view group = service["spec"]["group"].text();
    if (service["metadata"]["labels"]["kube-aggregator.kubernetes.io/automanaged"] == "onstart" &&
        group.find('.') != std::string_view::npos) {
      groups.emplace(group);
    }
  }
  return groups;
}

std::string rule_to_list(std::string_view group) {
  return fmt::format("{{rules: [{{apiGroups: [a.test, {}], resources: [things], verbs: [list, watch]}}]}}",
                     group);
}

}  // namespace

TEST_CASE("autoGrant protects a CRD from its first update, and its policy refuses any other grant") {
  ControlPlane& plane = control_plane();
  if (plane.release() < Release{30}) return;
  REQUIRE(with_chart("create", "ClusterRole"));
  {
    RegisteredWebhook webhook({"--auto-grant=crdgate-granted", "--no-events"},
                              plane.kubeconfig_as(chart_account));
    const auto granted = [&] {
      return plane.kubectl({"get", "clusterrole", "crdgate-granted", "-o=jsonpath={.rules}"}).out;
    };

    CHECK_THAT(install_operator("unfenced.test"), has_text("objects-unreadable"));
    CHECK_FALSE(harm_is_found("unfenced.test"));
    CHECK_THAT(granted(), !has_text("widgets"));
    CHECK(webhook.metric("crdgate_auto_grant_active") == 0);

    REQUIRE(with_chart("create", "ValidatingAdmissionPolicy"));
    REQUIRE(wait_until([&] {
      const Outcome patched =
          plane.kubectl({"patch", "clusterrole", "crdgate-granted", "--as", chart_account, "--dry-run=server",
                         "--patch", R"({"metadata": {"labels": {"a": "b"}}})"});
      return patched.err.find("crdgate may") != std::string::npos;
    }));
    // The pod's own next attempt may be seconds away.
    CHECK_THAT(install_operator("late.test"), !has_text("objects-unreadable"));
    CHECK(webhook.metric("crdgate_auto_grant_active") == 1);
    CHECK(harm_is_found("unfenced.test"));
    CHECK(harm_is_found("late.test"));
    CHECK(with_chart("diff", "ClusterRole"));

    const std::string path = "/apis/rbac.authorization.k8s.io/v1/clusterroles/crdgate-granted";
    ApiClient as_pod(load_kubeconfig(plane.kubeconfig_as(chart_account), ""));
    const auto write = [&](std::string_view patch) {
      Value role = as_pod.get(path, soon());
      role.find("metadata")->erase("resourceVersion");
      merge_patch(role, yaml(patch));
      as_pod.replace(path + "?dryRun=All", role, soon());
    };
    CHECK_NOTHROW(write("{rules: [{apiGroups: [a.test], resources: [things], verbs: [list]}]}"));
    CHECK_NOTHROW(write("{rules: null}"));
    CHECK_NOTHROW(write(rule_to_list("gateway.networking.k8s.io")));
    std::set<std::string> built_in = groups_of_the_server();
    CHECK(built_in.contains("rbac.authorization.k8s.io"));
    for (const BuiltInGroup& group : built_in_groups()) built_in.emplace(group.name);
    for (const std::string& group : built_in) {
      CAPTURE(group);
      CHECK(built_in_group_named(group) != nullptr);
      CHECK_THROWS_WITH(write(rule_to_list(group)), has_text("a built-in API group"));
    }
    for (const char* patch : {"{rules: [{apiGroups: [''], resources: [secrets], verbs: [list]}]}",
                              "{rules: [{apiGroups: [a.test, '*'], resources: [secrets], verbs: [list]}]}",
                              "{rules: [{apiGroups: [apps], resources: [deployments], verbs: [list]}]}",
                              "{rules: [{apiGroups: [a.test], resources: ['*'], verbs: [list]}]}",
                              "{rules: [{apiGroups: [a.test], resources: [things/status], verbs: [list]}]}",
                              "{rules: [{apiGroups: [a.test], resources: [things], verbs: [list, update]}]}",
                              "{rules: [{nonResourceURLs: ['*'], verbs: [list]}]}",
                              "{aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}}",
                              "{metadata: {labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}}",
                              "{metadata: {finalizers: [example.com/keep]}}"}) {
      CAPTURE(patch);
      CHECK_THROWS_WITH(write(patch), has_text("crdgate may"));
      CHECK_THROWS_WITH(as_pod.call({.method = "PATCH",
                                     .path = path + "?dryRun=All",
                                     .body = to_json(yaml(patch)),
                                     .content_type = "application/merge-patch+json"},
                                    soon()),
                        has_text("crdgate may"));
    }
  }
  CHECK(with_chart("delete", "ClusterRole"));
  CHECK(with_chart("delete", "ValidatingAdmissionPolicy"));
  CHECK(plane.kubectl({"delete", "crd", "widgets.unfenced.test", "widgets.late.test"}).ok());
}

TEST_CASE("the pods can change the caBundle and the path of their webhook, and nothing else") {
  ControlPlane& plane = control_plane();
  if (plane.release() < Release{30}) return;
  for (const char* kind : {"ClusterRole", "ValidatingAdmissionPolicy", "ValidatingWebhookConfiguration"})
    REQUIRE(with_chart("create", kind, "helmReleases: {review: true}"));
  ApiClient as_pod(load_kubeconfig(plane.kubeconfig_as(chart_account), ""));
  // Gives the refusal of a JSON Patch, or "".
  const auto refusal = [](ApiClient& client, const std::string& operations) -> std::string {
    try {
      client.call(
          {.method = "PATCH",
           .path = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/crdgate?dryRun=All",
           .body = to_json(yaml("[" + operations + "]")),
           .content_type = "application/json-patch+json"},
          soon());
      return "";
    } catch (const ClusterError& error) {
      return error.what();
    }
  };
  const auto set = [](std::string_view path, std::string_view value) {
    return fmt::format("{{op: add, path: {}, value: {}}}", path, value);
  };
  const auto in_webhook = [&](const std::string& path, std::string_view value) {
    return set("/webhooks/0/" + path, value);
  };
  const std::string published = in_webhook("clientConfig/caBundle", "QQ==") + ", " +
                                in_webhook("clientConfig/service/path", "/validate/0a") + ", " +
                                set("/webhooks/1/clientConfig/caBundle", "QQ==") + ", " +
                                set("/webhooks/1/clientConfig/service/path", "/validate/0a");
  CHECK(wait_until([&] {
    return refusal(as_pod, in_webhook("timeoutSeconds", "1")).find("crdgate may") != std::string::npos;
  }));
  CHECK(refusal(as_pod, published) == "");

  for (const std::string& change : std::vector<std::string>{
           in_webhook("rules/0/resources/-", "secrets"),
           in_webhook("rules/0/apiGroups/-", "''"),
           in_webhook("failurePolicy", "Ignore"),
           in_webhook("matchPolicy", "Exact"),
           in_webhook("sideEffects", "None"),
           in_webhook("admissionReviewVersions", "[v1beta1]"),
           in_webhook("namespaceSelector", "{matchLabels: {a: b}}"),
           in_webhook("objectSelector", "{matchLabels: {a: b}}"),
           in_webhook("matchConditions/0/expression", "'false'"),
           in_webhook("name", "other.crdgate.dev"),
           in_webhook("clientConfig", "{url: 'https://127.0.0.1/'}"),
           in_webhook("clientConfig/service/name", "other"),
           in_webhook("clientConfig/service/namespace", "other"),
           in_webhook("clientConfig/service/port", "444"),
           "{op: remove, path: /webhooks/0/matchConditions}",
           "{op: remove, path: /webhooks/0/rules}",
           "{op: remove, path: /webhooks/0}",
           "{op: remove, path: /webhooks/1/objectSelector}",
           "{op: remove, path: /webhooks/1/matchConditions}",
           set("/webhooks/1/rules/0/operations/-", "UPDATE"),
           set("/webhooks/1/clientConfig/service/name", "other"),
           "{op: copy, from: /webhooks/0, path: /webhooks/-}, " +
               set("/webhooks/2/name", "other.crdgate.dev"),
           "{op: remove, path: /metadata/labels}",
           set("/metadata/annotations/a", "b"),
           set("/metadata/finalizers", "[example.com/keep]"),
           set("/metadata/ownerReferences", "[{apiVersion: v1, kind: Node, name: gone, uid: a}]")}) {
    CAPTURE(change);
    const std::string patch = fmt::format("{}, {}", published, change);
    CHECK_THAT(refusal(as_pod, patch), has_text("crdgate may"));
    CHECK(refusal(plane.client(), patch) == "");
  }
  for (const char* kind : {"ValidatingWebhookConfiguration", "ValidatingAdmissionPolicy", "ClusterRole"})
    CHECK(with_chart("delete", kind));
}

TEST_CASE(
    "a CRD whose objects the webhook may not list is reported everywhere, with a command that fixes it") {
  ControlPlane& plane = control_plane();
  REQUIRE(with_chart("create", "ClusterRole"));
  // The command line knows the chart's webhook by its Service. With no rules, this one is never called.
  plane.create(R"({apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration,
    metadata: {name: by-chart, annotations: {crdgate.dev/service-account: crdgate}},
    webhooks: [{name: crds.crdgate.dev, admissionReviewVersions: [v1], sideEffects: None,
                clientConfig: {service: {namespace: gate, name: other-name}}}]})");
  {
    RegisteredWebhook webhook({"--service-account=gate:crdgate", "--no-events"},
                              plane.kubeconfig_as(chart_account));
    const std::string warning = install_operator("blind.test");
    const auto start = warning.find("kubectl create clusterrole ");
    REQUIRE(start != std::string::npos);
    const std::string command = warning.substr(start, warning.find('\n', start) - start);

    const auto reports = [&](const std::string& kubeconfig) {
      const std::string flag = "--kubeconfig=" + kubeconfig;
      return std::array{run({crdgate_program(), "audit", "widgets.blind.test", flag, "-o", "json"}).out,
                        run({crdgate_program(), "diff", "--cluster", "-", flag, "-o", "json"},
                            {.input = harmful_update("blind.test")})
                            .out};
    };
    const std::string in_cluster = " --kubeconfig " + plane.kubeconfig();
    const std::string with_flags = std::string(command).insert(command.find(" && "), in_cluster) + in_cluster;
    for (const std::string& report : reports(plane.kubeconfig())) CHECK_THAT(report, has_text(with_flags));
    for (const std::string& report : reports(plane.kubeconfig_as(chart_account))) {
      CHECK_THAT(report, has_text("webhook-access-unchecked") && !has_text("objects-unreadable"));
    }
    CHECK_FALSE(harm_is_found("blind.test"));

    REQUIRE(
        run({"sh", "-c",
             fmt::format(R"(kubectl() {{ "$0" --kubeconfig="{}" "$@"; }}; {})", plane.kubeconfig(), command),
             plane.program("kubectl")})
            .ok());
    CHECK(wait_until([] { return harm_is_found("blind.test"); }));
    CHECK(plane.kubectl({"auth", "can-i", "watch", "widgets.blind.test", "--as", chart_account}).ok());
    for (const std::string& report : reports(plane.kubeconfig()))
      CHECK_THAT(report, !has_text("objects-unreadable"));
  }
  CHECK(with_chart("delete", "ClusterRole"));
  CHECK(plane.kubectl({"delete", "validatingwebhookconfiguration/by-chart", "crd/widgets.blind.test"}).ok());
}

}  // namespace crdgate::test
