// What crdgate reads from a real cluster: stored objects, installed names, and the audits.

#include <map>

#include <fmt/format.h>

#include "cluster/store/cluster_store.hpp"
#include "tests/apiserver/registration.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

const std::string impossible = "{type: integer, minimum: 10, maximum: 1}";
const std::string only_crds =
    "[{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list]}]";

/// A cluster-scoped CRD whose kind follows from its name: `cats.GROUP` has `Cat`.
struct Definition {
  std::string name;
  std::string size = "{type: integer}";
  std::string more_names;
  std::string more_metadata;
  std::string more_spec;
  /// The last is the storage version.
  std::vector<std::string> versions = {"v1"};

  std::string yaml() const {
    const std::string plural = name.substr(0, name.find('.'));
    std::string kind = plural.substr(0, plural.size() - 1);
    kind[0] = static_cast<char>(kind[0] - 'a' + 'A');
    std::string text = fmt::format(R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {}, {}}}
spec:
  group: {}
  scope: Cluster
  names: {{plural: {}, kind: {}, {}}}
  {}
  versions:
)",
                                   name, more_metadata, group_of(name), plural, kind, more_names, more_spec);
    for (const std::string& version : versions) {
      text += fmt::format(
          "  - {{name: {}, served: true, storage: {}, schema: {{openAPIV3Schema: {{type: object, "
          "properties: {{size: {}}}}}}}}}\n",
          version, version == versions.back(), size);
    }
    return text;
  }

  void install() const { control_plane().create(yaml()); }

  /// "" if the update is taken, else the API server's message.
  std::string update(const std::string& query = "") const {
    return change("PATCH", crd_path(name) + query,
                  to_json(Value::object({{"spec", parse_documents(yaml())[0].value["spec"]}})));
  }

  void uninstall() const {
    REQUIRE(change("DELETE", crd_path(name)) == "");
    REQUIRE(wait_until([this] { return !fetch_crd(control_plane().client(), name, soon()); }));
  }

  static std::string change(std::string_view method, const std::string& path, const std::string& patch = "") {
    try {
      control_plane().client().call(
          {.method = method, .path = path, .body = patch, .content_type = "application/merge-patch+json"},
          soon());
      return "";
    } catch (const ClusterError& error) {
      return std::string(error.status["message"].text());
    }
  }
};

std::string converting_at(const std::string& client) {
  return "conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: " + client +
         "}}";
}

Outcome audit(Command arguments, const std::string& kubeconfig = control_plane().kubeconfig()) {
  arguments.insert(arguments.begin(), {crdgate_program(), "audit", "--kubeconfig", kubeconfig});
  return run(arguments);
}

/// A line for each finding, but for advice and for names that other tests' CRDs share.
std::string findings_in(const Outcome& outcome) {
  std::string lines;
  const Value report = parse_json(outcome.out);
  for (const Value& finding : report["findings"].items()) {
    if (finding["severity"] == "info" || finding["rule"] == "name-shadows-other-group") continue;
    lines += fmt::format("{} {} {}\n", split(finding["crd"].text(), '.')[0], finding["severity"].text(),
                         finding["rule"].text());
  }
  return lines;
}

std::vector<Value> events_on(const std::string& crd, const std::string& reason) {
  const Value list = control_plane().client().get(
      fmt::format("/api/v1/namespaces/default/events?fieldSelector=involvedObject.name={},reason={}", crd,
                  reason),
      soon());
  return {list["items"].items().begin(), list["items"].items().end()};
}

TEST_CASE("the installed names follow each change, and one CRD past the limits hides no other") {
  const std::string nested = std::string(300, '[') + std::string(300, ']');
  const Definition deep{.name = "abysses.names.test"};
  deep.install();
  Definition::change("PATCH", crd_path(deep.name),
                     R"({"spec": {"versions": [{"name": "v1", "served": true, "storage": true, "schema":
                        {"openAPIV3Schema": {"type": "object", "example": )" +
                         nested + "}}}]}}");
  Definition crd{.name = "cats.names.test", .more_names = "shortNames: [first]"};
  crd.install();

  ApiClient client(load_kubeconfig(control_plane().kubeconfig_for("name-reader", only_crds)));
  CrdNameCache cache(client);
  InstalledNames seen;
  const auto holds = [&](const std::string& short_name) {
    bool found = false;
    const ListStatus reading =
        ClusterStore(client, cache, soon()).for_each_name_holder({}, [&](const InstalledNames& one) {
          if (one.crd != crd.name || one.names.short_names != std::vector{short_name}) return;
          found = true;
          seen = one;
        });
    if (!reading.complete()) FAIL(reading.cause);
    return found;
  };
  ClusterStore as_admin(control_plane().client(), cache, soon());
  CHECK(wait_until([&] { return holds("first"); }));
  CHECK(as_admin.still_holds(seen));

  crd.more_names = "shortNames: [second]";
  REQUIRE(crd.update() == "");
  CHECK(wait_until([&] { return !as_admin.still_holds(seen) && holds("second"); }));
  crd.uninstall();
  CHECK_FALSE(as_admin.still_holds(seen));
  CHECK_FALSE(holds("second"));

  const Outcome report = audit({"--group", "names.test"});
  CHECK(report.status == 2);
  CHECK_THAT(report.out,
             has_text("1 not fully checked") && has_text("0 clean") && has_text("limit of 256 levels"));
  REQUIRE(control_plane().kubectl({"delete", "crd", deep.name}).ok());
}

TEST_CASE("objects that may not be listed, or cannot be converted, never count as none") {
  Definition crd{.name = "cats.unread.test", .versions = {"v2", "v1"}};
  crd.install();
  control_plane().create("apiVersion: unread.test/v1\nkind: Cat\nmetadata: {name: tom}\nsize: 3");
  Definition retyped = crd;
  retyped.size = "{type: object}";
  {
    const RegisteredWebhook blind({}, control_plane().kubeconfig_for("blind-webhook", only_crds));
    for (const std::string& denial :
         {Definition::change("DELETE", crd_path(crd.name)), retyped.update("?dryRun=All")}) {
      CHECK_THAT(denial, has_text("(403)") && has_text("--verb=list,watch --resource='*.unread.test'"));
    }
  }

  crd.versions = retyped.versions = {"v1", "v2"};
  crd.more_spec = retyped.more_spec =
      converting_at(fmt::format("{{url: 'https://127.0.0.1:{}'}}", free_port()));
  REQUIRE(crd.update() == "");
  {
    const RegisteredWebhook webhook;
    CHECK_THAT(Definition::change("DELETE", crd_path(crd.name)), has_text("conversion webhook failed"));
    CHECK_THAT(retyped.update(), has_text("conversion webhook failed"));
  }
  crd.more_spec = "conversion: {strategy: None, webhook: null}";
  CHECK(crd.update() == "");
}

TEST_CASE("an audit reports what only a live cluster shows, and what it could not see") {
  ControlPlane& plane = control_plane();
  Definition{.name = "ants.live.test", .more_names = "shortNames: [bug]"}.install();
  Definition{.name = "bees.live.test", .more_names = "shortNames: [bug]"}.install();
  Definition{
      .name = "cats.live.test",
      .size = impossible,
      .more_metadata = "annotations: {meta.helm.sh/release-name: zoo, meta.helm.sh/release-namespace: park}"}
      .install();
  Definition{.name = "dogs.live.test",
             .more_spec = converting_at("{service: {namespace: default, name: absent}}")}
      .install();
  Definition eels{.name = "eels.live.test"};
  eels.install();
  plane.create(
      "apiVersion: live.test/v1\nkind: Eel\nmetadata: {name: long}\nsize: 9\n---\n"
      "apiVersion: live.test/v1\nkind: Eel\nmetadata: {name: short}\nsize: 1");
  eels.size = "{type: integer, maximum: 5}";
  REQUIRE(eels.update() == "");
  Definition fish{.name = "gars.live.test"};
  fish.install();
  plane.create("apiVersion: live.test/v1\nkind: Gar\nmetadata: {name: old}");
  fish.versions = {"v1", "v2"};
  REQUIRE(fish.update() == "");
  Definition{.name = "hens.live.test"}.install();
  plane.create("apiVersion: live.test/v1\nkind: Hen\nmetadata: {name: held, finalizers: [live.test/hold]}");
  REQUIRE(Definition::change("DELETE", crd_path("hens.live.test")) == "");

  const Outcome json = audit({"--group", "live.*", "--scan-objects", "-o", "json"});
  CHECK(json.status == 1);
  CHECK(findings_in(json) ==
        "bees error name-taken\nbees warning crd-not-established\ncats error bounds-unsatisfiable\n"
        "dogs warning conversion-service-missing\neels warning stored-object-invalid\n"
        "gars warning stored-version-stale\nhens warning crd-terminating\n");
  CHECK_THAT(json.out, has_text(R"("installedBy": "Helm release park/zoo")") &&
                           has_text(R"("name": "long")") && !has_text(R"("name": "short")"));

  const Outcome limited =
      audit({"*.live.test", "--scan-objects"}, plane.kubeconfig_for("crd-lister", only_crds));
  CHECK(limited.status == 2);
  CHECK_THAT(limited.out, has_text("2 with errors") && has_text("5 not fully checked") &&
                              has_text("0 clean") && has_text("getting Services is not allowed") &&
                              has_text("listing them is not allowed") &&
                              has_text("live.test, installed by Helm release park/zoo"));
  CHECK_THAT(audit({"cat.live.test"}).err, has_text("did you mean \"cats.live.test\"?"));
  CHECK_THAT(audit({}, plane.kubeconfig_for("nobody", "[]")).err, has_text("cannot list resource"));

  const std::string advice = audit({fish.name}).out;
  const auto quoted = split(std::string_view(advice).substr(advice.find("fix:")), '`');
  const Outcome migrated = run({"/bin/sh", "-ec", std::string(quoted.at(1))},
                               {.env = {{"KUBECONFIG", plane.kubeconfig()},
                                        {"HOME", plane.files().path()},
                                        {"PATH", std::filesystem::path(crdgate_program()).parent_path()}}});
  CHECK(migrated.err == "");
  fish.versions = {"v2"};
  CHECK(fish.update() == "");
}

TEST_CASE("with the emitted policy a cluster's CRDs install again, in any order, and a new fault does not") {
  const std::vector<Definition> crds{{.name = "ants.restored.test", .more_names = "shortNames: [pest]"},
                                     {.name = "bees.restored.test", .more_names = "shortNames: [pest]"},
                                     {.name = "cats.restored.test", .size = impossible}};
  for (const Definition& crd : crds) crd.install();
  const TempFolder folder;
  const std::string given =
      folder.write("given.yaml", "unverified: deny\nexemptions: [{crds: [a.b], reason: Ours}]");
  const Outcome emitted = audit({"--group=restored.test", "--emit-policy", "--policy", given});
  CHECK(emitted.status == 0);
  CHECK_THAT(emitted.out,
             has_text("unverified: \"deny\"") && has_text("Ours") && has_text(R"(fields: [".size"])"));
  const std::string policy = folder.write("emitted.yaml", emitted.out);
  CHECK(audit({"--group=restored.test", "--policy", policy}).status == 0);
  CHECK(audit({"--group=restored.test", "--emit-policy", "--policy", policy}).out == emitted.out);
  for (const Definition& crd : crds) crd.uninstall();

  const RegisteredWebhook webhook({"--policy", policy});
  Definition worse = crds[2];
  worse.size = "{type: string, enum: [1]}";
  CHECK_THROWS_WITH(worse.install(), has_text("denied"));
  for (const int index : {2, 1, 0}) CHECK_NOTHROW(crds[index].install());
}

TEST_CASE("two replicas audit in the background, with gauges that follow the cluster and one Event") {
  Definition crd{.name = "cats.gauged.test", .size = impossible};
  crd.install();
  Definition{.name = "dogs.granted.test"}.install();
  const std::string account = control_plane().kubeconfig_for("background", R"(
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list]}
- {apiGroups: [granted.test], resources: [dogs], verbs: [list]}
- {apiGroups: [""], resources: [events], verbs: [create]})");
  const Webhook one({"--kubeconfig", account, "--audit-interval=1s"});
  const Webhook other({"--kubeconfig", account, "--audit-interval=1s", "--mode=audit"});
  const std::string errors = R"(crdgate_audit_crd_findings{crd="cats.gauged.test",severity="error"})";
  const auto audits_again = [](const Webhook& replica) {
    const std::string ended = "crdgate_audit_last_success_timestamp_seconds";
    return wait_until([&, before = replica.metric(ended)] { return replica.metric(ended) > before; });
  };

  CHECK(wait_until([&] { return one.metric(errors) == 1 && other.metric(errors) == 1; }));
  CHECK(one.metric(R"(crdgate_audit_unreadable_group_crds{group="gauged.test"})") == 1);
  CHECK(one.metric(R"(crdgate_audit_unreadable_group_crds{group="granted.test"})") == -1);
  const double examined = one.metric("crdgate_audit_examined_total");
  CHECK((audits_again(one) && audits_again(other)));
  const auto events = events_on(crd.name, "AuditError");
  REQUIRE(events.size() == 1);
  CHECK(events[0]["count"].integer() == 1);
  CHECK_THAT(control_plane().kubectl({"describe", "crd", crd.name}).out, has_text("[bounds-unsatisfiable]"));

  crd.size = "{type: integer}";
  REQUIRE(crd.update() == "");
  CHECK(wait_until([&] { return one.metric(errors) == -1; }));
  CHECK(one.metric("crdgate_audit_examined_total") == examined + 1);
  crd.uninstall();
  CHECK(wait_until([&] { return one.health("/metrics").body.find("gauged.test") == std::string::npos; }));
}

TEST_CASE("a denial and a would-be denial are Events, unless they are dry runs") {
  const auto count_of_events = [](const Definition& crd, const std::string& reason) {
    const auto events = events_on(crd.name, reason);
    return events.size() == 1 ? events[0]["count"].integer() : 0;
  };
  Definition crd{.name = "cats.evented.test"};
  crd.install();
  crd.size = impossible;
  const Definition refused{.name = "dogs.evented.test", .size = impossible};
  {
    const RegisteredWebhook webhook;
    CHECK(crd.update("?dryRun=All") != "");
    CHECK_THROWS(refused.install());
    CHECK_THROWS(refused.install());
    CHECK(wait_until([&] { return count_of_events(refused, "Denied") == 2; }));
    CHECK(events_on(crd.name, "Denied").empty());
  }
  const RegisteredWebhook webhook({"--mode=audit"});
  CHECK(crd.update() == "");
  CHECK(wait_until([&] { return count_of_events(crd, "WouldDeny") == 1; }));
  CHECK_THAT(control_plane().kubectl({"describe", "crd", crd.name}).out,
             has_text("The update by admin would have been denied") && has_text("bounds-unsatisfiable"));
}

TEST_CASE("an audit for a later release says what the upgrade would break, in CRDs and in objects") {
  Definition{.name = "counters.later.test", .size = "{type: integer, format: int32}"}.install();
  Definition{.name = "gauges.later.test", .size = "{type: integer, format: int32, maximum: 4294967295}"}
      .install();
  control_plane().create(
      "{apiVersion: later.test/v1, kind: Counter, metadata: {name: large}, size: 4294967295}");
  const Command today{"--group", "later.test", "--scan-objects", "-o", "json"};
  CHECK(findings_in(audit(today)) == "gauges warning bound-outside-format\n");

  Command later = today;
  later.insert(later.end(), {"--kube-version", "1.36"});
  const Outcome upgraded = audit(later);
  CHECK(findings_in(upgraded) ==
        "counters warning stored-object-invalid\ngauges error bound-outside-format\n");
  CHECK_THAT(upgraded.out, has_text("after the upgrade to 1.36: "));
  const Value cluster = parse_json(upgraded.out)["cluster"];
  CHECK(cluster["server"].text() == control_plane().client().server());
  CHECK(cluster["kubeVersion"].text() == control_plane().release().str());
  CHECK(cluster["checkedFor"].text() == "1.36");
}

TEST_CASE("an audit for a later release tells apart two faults of one field") {
  Definition crd{.name = "meters.sooner.test", .size = "{type: integer, format: int32}"};
  crd.install();
  for (const char* rest : {"{name: today}, size: -1", "{name: later}, size: 3000000000"})
    control_plane().create(fmt::format("{{apiVersion: sooner.test/v1, kind: Meter, metadata: {}}}", rest));
  crd.size = "{type: integer, format: int32, minimum: 0}";
  REQUIRE(crd.update() == "");

  const Command flags{"--group", "sooner.test", "--scan-objects", "--kube-version", "1.36"};
  CHECK_THAT(audit(flags).out, has_text("The upgrade to 1.36 brings 1 finding."));
  Command as_json = flags;
  as_json.emplace_back("--output=json");
  const Value report = parse_json(audit(as_json).out);
  std::map<std::string_view, bool> follows_upgrade;
  for (const Value& finding : report["findings"].items()) {
    for (const Value& object : finding["objects"].items())
      follows_upgrade[object["name"].text()] = finding["afterUpgrade"].boolean();
  }
  CHECK(follows_upgrade == decltype(follows_upgrade){{"later", true}, {"today", false}});
}

}  // namespace
}  // namespace crdgate::test
