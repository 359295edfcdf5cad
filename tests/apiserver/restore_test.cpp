#include <set>

#include <fmt/format.h>

#include "tests/apiserver/paste.hpp"
#include "tests/apiserver/registration.hpp"
#include "tests/apiserver/retirement.hpp"
#include "tests/apiserver/stub_webhooks.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

/// A CRD, and a folder for its backup.
struct Recovery : Retirement {
  using Retirement::Retirement;

  Outcome back_up(const std::string& manifests) const {
    return run({crdgate_program(), "diff", "--cluster", "-", "--backup", "saved", "--kubeconfig",
                control_plane().kubeconfig()},
               {.input = manifests, .folder = folder.path()});
  }

  /// Backs up, installs the CRD that stores v1, and lets a write erase what that lacks.
  void lose(std::initializer_list<const char*> objects) const {
    REQUIRE(back_up(to_json(definition(Stage::stores_new))).status == 1);
    REQUIRE(install(Stage::stores_new).ok());
    for (const char* object : objects)
      update("labeller", "v1", object, "{metadata: {labels: {written: 'yes'}}}");
  }

  Command restore(Command flags = {}) const {
    flags.insert(flags.begin(), {crdgate_program(), "restore", folder / "saved", "--kubeconfig",
                                 control_plane().kubeconfig()});
    return flags;
  }

  Value installed() const { return control_plane().client().get(crds_path + "/" + name, soon()); }

  TempFolder folder;
};

TEST_CASE("restore puts back what was lost, and keeps later edits, newer fields and owners") {
  Recovery crd("restored");
  const auto ports = [](const char* more) {
    return fmt::format(
        "ports: {{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], items: {{type: object, required: [id], properties: {{id: {{type: string}}, {}}}}}}}",
        more);
  };
  crd.subresources = "{status: {}}";
  crd.old_fields = crd.new_fields = "note: {type: string}, " + ports("alias: {type: string}");
  crd.install(Retirement::Stage::stores_old);
  for (const char* object : {"anew", "edited", "last"})
    REQUIRE(crd.apply("flux", "v1", object,
                      "{zone: a, count: 1, ports: [{id: a, alias: first}, {id: b, alias: second}]}")
                .empty());
  crd.update("author", "v1", "edited", R"({spec: {note: "a\x85b\x7f"}})");
  crd.old_fields = crd.new_fields = "newer: {type: integer}, " + ports("");
  crd.lose({"edited", "last"});
  REQUIRE(crd.apply("flux", "v1", "edited", "{zone: b, newer: 1, ports: [{id: b}, {id: c}]}").empty());
  crd.remove("anew");
  REQUIRE(crd.apply("flux", "v1", "anew", "{ports: [{id: a}]}").empty());
  const RegisteredWebhook webhook;

  const Value untouched = crd.installed();
  CHECK_THAT(run(crd.restore({"--dry-run"})).out,
             has_text("v1 .spec.note is declared") && has_text("Would put back values in 2 objects"));
  CHECK(crd.installed() == untouched);

  Process killed(crd.restore({"--rate", "10"}));
  CHECK(wait_until([&] { return crd.get("edited")["spec"].find("note") != nullptr; }));
  killed.stop(SIGKILL);
  const Outcome resumed = run(crd.restore());
  CHECK(resumed.ok());
  CHECK_THAT(resumed.out,
             has_text("default/last: .spec.ports") && has_text("default/anew: the whole object"));

  CHECK(
      to_json(crd.get("edited")["spec"]) ==
      to_json(yaml(R"({zone: b, newer: 1, note: "a\x85b\x7f", ports: [{id: b, alias: second}, {id: c}]})")));
  CHECK(crd.get("anew")["spec"] == yaml("{ports: [{id: a}]}"));
  CHECK(crd.owners("edited") ==
        std::set<std::string>{"author v1 note", "flux v1 newer ports zone", "labeller v1"});
  CHECK(crd.apply("flux", "v1", "edited", "{ports: [{id: b, alias: third}]}").empty());
  CHECK(crd.stored_versions() == R"(["v1beta1","v1"])");
  CHECK_THAT(to_json(crd.installed()["metadata"]["managedFields"]), !has_text("crdgate-update"));
}

TEST_CASE("restore replaces a default, unless somebody has applied that very value since") {
  Recovery crd("defaulted-since");
  crd.install(Retirement::Stage::stores_old);
  for (const char* object : {"chosen", "untouched"})
    REQUIRE(crd.apply("flux", "v1", object, "{size: 30}").empty());
  crd.old_fields = crd.new_fields = "other: {type: boolean}";
  crd.lose({});
  REQUIRE(wait_until([&] { return crd.get("chosen")["spec"]["size"].is_null(); }));
  for (const char* object : {"chosen", "untouched"})
    crd.update("labeller", "v1", object, "{metadata: {labels: {written: 'yes'}}}");
  crd.old_fields = crd.new_fields = "size: {type: integer, default: 7}";
  REQUIRE(crd.install(Retirement::Stage::stores_new).ok());
  REQUIRE(wait_until([&] { return crd.apply("alice", "v1", "chosen", "{size: 7}").empty(); }));
  CHECK(run(crd.restore()).ok());
  CHECK(crd.get("chosen")["spec"]["size"] == 7);
  CHECK(crd.get("untouched")["spec"]["size"] == 30);
}

/// Each object is saved with a size, which the CRD then loses.
void lose_sizes(Recovery& crd, std::initializer_list<const char*> objects) {
  crd.install(Retirement::Stage::stores_old);
  for (const char* object : objects) REQUIRE(crd.apply("flux", "v1", object, "{size: 30}").empty());
  crd.old_fields = crd.new_fields = "newer: {type: integer}";
  crd.lose({});
  REQUIRE(wait_until([&] { return crd.get(*objects.begin())["spec"]["size"].is_null(); }));
  for (const char* object : objects)
    crd.update("labeller", "v1", object, "{metadata: {labels: {written: 'yes'}}}");
}

TEST_CASE("a second restore leaves what was deleted since the first, and puts back what was lost again") {
  Recovery crd("restored-twice");
  lose_sizes(crd, {"kept", "cleared", "deleted"});
  REQUIRE(run(crd.restore()).ok());
  crd.update("author", "v1", "cleared", "{spec: {size: null}}");
  crd.remove("deleted");

  const Outcome second = run(crd.restore());
  CHECK(second.ok());
  CHECK_THAT(second.out, has_text("default/deleted: its deletion") && has_text("Nothing to restore"));
  CHECK(crd.get("cleared")["spec"]["size"].is_null());

  REQUIRE(control_plane()
              .kubectl({"replace", "--validate=false", "-f", "-"}, to_json([&] {
                         Value smaller = crd.installed();
                         smaller.set("spec", crd.definition(Retirement::Stage::stores_new)["spec"]);
                         return smaller;
                       }()))
              .ok());
  REQUIRE(wait_until([&] { return crd.get("kept")["spec"]["size"].is_null(); }));
  crd.update("labeller", "v1", "kept", "{metadata: {labels: {written: again}}}");
  CHECK(run(crd.restore()).ok());
  CHECK(crd.get("kept")["spec"]["size"] == 30);
  CHECK_THROWS_AS(crd.get("deleted"), ClusterError);

  CHECK(paste_command(second.out, "crdgate restore").ok());
  CHECK(crd.get("deleted")["spec"]["size"] == 30);
}

TEST_CASE("restore does not erase a newer value that a rollback hides") {
  const bool keeps_newer = GENERATE(true, false);
  Recovery crd(keeps_newer ? "rolled-forward" : "rolled-back");
  lose_sizes(crd, {"one"});
  crd.update("author", "v1", "one", "{spec: {newer: 5}}");
  const auto install_with = [&](const char* fields) {
    crd.old_fields = crd.new_fields = fields;
    REQUIRE(crd.install(Retirement::Stage::stores_new).ok());
  };
  install_with("size: {type: integer}");
  REQUIRE(wait_until([&] { return crd.get("one")["spec"]["newer"].is_null(); }));

  const Outcome refused = run(crd.restore());
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out, has_text("hides .spec.newer") && has_text("default/one"));
  Value expected = yaml("{size: 30}");
  if (keeps_newer) {
    install_with("newer: {type: integer}");
    CHECK(run(crd.restore()).ok());
    expected.set("newer", 5);
  } else {
    CHECK(paste_command(refused.out, "crdgate restore").ok());
  }
  CHECK(crd.get("one")["spec"] == expected);
}

TEST_CASE("restore does not write where a rollback may hide a value that has no owner of its own") {
  Recovery crd("rolled-back-inside");
  const auto install_with = [&](std::string_view size, std::string_view in_items) {
    crd.old_fields = crd.new_fields = fmt::format(
        "names: {{type: array, items: {{type: string}}}}, refs: {{type: array, items: {{type: object, properties: {{name: {{type: string}}, {}}}}}}}, {}",
        in_items, size);
    REQUIRE(crd.install(Retirement::Stage::stores_new).ok());
  };
  crd.install(Retirement::Stage::stores_old);
  install_with("size: {type: integer}", "");
  for (const char* object : {"edited", "plain", "untouched"})
    REQUIRE(
        wait_until([&] { return crd.apply("flux", "v1", object, "{size: 30, refs: [{name: a}]}").empty(); }));
  crd.old_fields = crd.new_fields = "other: {type: boolean}";
  REQUIRE(crd.back_up(to_json(crd.definition(Retirement::Stage::stores_new))).status == 1);
  install_with("", "zone: {type: string}");
  REQUIRE(wait_until([&] { return crd.get("edited")["spec"]["size"].is_null(); }));
  crd.update("author", "v1", "edited", "{spec: {refs: [{name: a, zone: b}]}}");
  crd.update("author", "v1", "plain", "{spec: {names: [a]}}");
  CHECK(run(crd.restore({"--dry-run"})).ok());

  install_with("size: {type: integer}", "");
  REQUIRE(wait_until([&] { return crd.get("untouched")["spec"]["size"] == 30; }));
  const Outcome refused = run(crd.restore());
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out, has_text("inside .spec.refs,") && has_text("from default/edited\n"));
  install_with("size: {type: integer}", "zone: {type: string}");
  CHECK(wait_until([&] { return crd.get("edited")["spec"]["refs"] == yaml("[{name: a, zone: b}]"); }));
}

TEST_CASE("restore knows an object that it has created, and puts back what that loses later") {
  Recovery crd("recreated");
  lose_sizes(crd, {"one"});
  crd.remove("one");
  REQUIRE(run(crd.restore()).ok());
  REQUIRE(control_plane()
              .kubectl({"replace", "--validate=false", "-f", "-"},
                       to_json(crd.definition(Retirement::Stage::stores_new)))
              .ok());
  REQUIRE(wait_until([&] { return crd.get("one")["spec"]["size"].is_null(); }));
  crd.update("labeller", "v1", "one", "{metadata: {labels: {written: again}}}");
  CHECK(run(crd.restore()).ok());
  CHECK(crd.get("one")["spec"]["size"] == 30);
}

TEST_CASE("restore widens a label selector that a conversion webhook has narrowed") {
  const StubConverter converter([](Value& spec, bool to_old) {
    if (!to_old) merge_patch(spec, yaml("{selector: {matchLabels: {tier: web}}}"));
  });
  Recovery crd("narrowed");
  crd.old_fields = crd.new_fields =
      "selector: {type: object, properties: {matchLabels: {type: object, additionalProperties: {type: string}}}}";
  crd.conversion = converter.conversion();
  crd.install(Retirement::Stage::stores_old);
  control_plane().create(fmt::format(
      "{{apiVersion: {}/v1beta1, kind: Widget, metadata: {{name: all, namespace: default}}, spec: {{selector: {{}}}}}}",
      crd.group));
  crd.lose({"all"});

  CHECK(run(crd.restore()).ok());
  CHECK(control_plane().client().get(crd.path("v1beta1", "all"), soon())["spec"] == yaml("{selector: {}}"));
  CHECK(control_plane().kubectl({"delete", "crd", crd.name}).ok());
}

TEST_CASE("restore finds a missing right before it changes the CRD") {
  Recovery crd("restore-forbidden");
  lose_sizes(crd, {"one"});
  const auto restore_with = [&](const std::string& user, std::string_view rule) {
    const std::string account = control_plane().kubeconfig_for(
        user,
        fmt::format(
            "[{{apiGroups: [apiextensions.k8s.io], resources: ['*'], verbs: ['*']}}, {{apiGroups: [{0}], resources: [widgets], verbs: [list]}}, {{apiGroups: [{0}], resources: [widgets], {1}}}]",
            crd.group, rule));
    return run({crdgate_program(), "restore", crd.folder / "saved", "--kubeconfig", account});
  };
  const Value untouched = crd.installed();
  const Outcome refused = restore_with("restore-reader", "verbs: [get]");
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out, has_text("you may not update " + crd.name + " in default"));
  CHECK(crd.installed() == untouched);
  CHECK(restore_with("restore-writer", "verbs: [update], resourceNames: [one]").ok());
}

/// The object "one" loses its size, which was an object and is now a string.
void retype_size(Recovery& crd) {
  crd.old_fields = crd.new_fields = "size: {type: object, properties: {gigabytes: {type: integer}}}";
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1", "one", "{size: {gigabytes: 1}}").empty());
  crd.old_fields = crd.new_fields = "size: {type: string}";
  crd.lose({});
}

TEST_CASE("restore writes nothing if the saved type would harm a newer value") {
  Recovery crd("retyped-back");
  retype_size(crd);
  REQUIRE(wait_until([&] { return crd.apply("flux", "v1", "new", "{size: 2Gi}").empty(); }));

  const Value untouched = crd.installed();
  const Outcome refused = run(crd.restore());
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out, has_text("cannot be restored") && has_text("default/new"));
  CHECK(crd.installed() == untouched);
  crd.remove("new");
  CHECK(run(crd.restore({"--dry-run"})).ok());
}

TEST_CASE("restore prints the waiver for a webhook that cannot check its update") {
  Recovery crd("restore-denied");
  retype_size(crd);
  const RegisteredWebhook blind({}, control_plane().kubeconfig_for("restore-blind", "[]"));

  const Outcome denied = run(crd.restore({"--dry-run"}));
  CHECK(denied.status == 1);
  REQUIRE(paste_command(denied.out, "kubectl annotate").ok());
  CHECK(run(crd.restore()).ok());
  CHECK(crd.get("one")["spec"] == yaml("{size: {gigabytes: 1}}"));
}

TEST_CASE("restore creates a deleted CRD and its objects, with status and owner references, and no waiver") {
  ControlPlane& plane = control_plane();
  Recovery crd("deleted");
  crd.subresources = "{status: {}}";
  crd.old_fields = crd.new_fields = "size: {type: integer}, note: {type: string}";
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1", "parent", "{size: 1}").empty());
  REQUIRE(crd.apply("flux", "v1", "child", "{note: a}").empty());
  crd.update("operator", "v1", "child/status", "{status: {volume: vol-1}}");
  crd.update(
      "operator", "v1", "child",
      fmt::format(
          "{{metadata: {{ownerReferences: [{{apiVersion: {}/v1, kind: Widget, name: parent, uid: '{}'}}, {{apiVersion: v1, kind: ConfigMap, name: gone, uid: '1'}}]}}}}",
          crd.group, crd.get("parent")["metadata"]["uid"].text()));
  REQUIRE(plane.kubectl({"annotate", "crd", crd.name, "crdgate.dev/allow=crd-deleted@1"}).ok());
  // Each copy harms another object.
  std::string copies;
  for (const char* fields : {"size: {type: integer}", "note: {type: string}"}) {
    crd.old_fields = crd.new_fields = fields;
    copies += to_json(crd.definition(Retirement::Stage::stores_old));
  }
  CHECK_THAT(crd.back_up(copies).out, has_text("backed up 1 CRD and 2 objects"));
  REQUIRE(plane.kubectl({"delete", "crd", crd.name}).ok());

  const Outcome restored = run(crd.restore());
  CHECK(restored.ok());
  CHECK_THAT(restored.out, has_text("default/child: ConfigMap gone"));
  const Value child = crd.get("child");
  CHECK(child["status"] == yaml("{volume: vol-1}"));
  CHECK(child["metadata"]["annotations"]["crdgate.dev/restoring"].is_null());
  REQUIRE(child["metadata"]["ownerReferences"].items().size() == 1);
  CHECK(child["metadata"]["ownerReferences"].items()[0]["uid"] == crd.get("parent")["metadata"]["uid"]);
  CHECK(crd.owners("parent") == std::set<std::string>{"flux v1 size"});
  CHECK(crd.installed()["metadata"]["annotations"]["crdgate.dev/allow"].is_null());
}

TEST_CASE("restore moves storage back from a webhook that rounds a value") {
  const StubConverter converter([](Value& spec, bool to_old) {
    if (const Value* moved = spec.find(to_old ? "seconds" : "millis"))
      spec.set(to_old ? "millis" : "seconds", to_old ? moved->integer() * 1000 : moved->integer() / 1000);
    spec.erase(to_old ? "seconds" : "millis");
  });
  Recovery crd("unrounded");
  crd.old_fields = "millis: {type: integer}";
  crd.new_fields = "seconds: {type: integer}";
  crd.conversion = converter.conversion();
  crd.install(Retirement::Stage::stores_old);
  for (const char* object : {"rounded", "edited"})
    REQUIRE(crd.apply("flux", "v1beta1", object, "{millis: 250, zone: a}").empty());
  crd.lose({"rounded"});
  crd.update("operator", "v1", "edited", "{spec: {seconds: 9}}");
  crd.update("operator", "v1", "rounded", "{spec: {zone: null}}");

  CHECK(run(crd.restore()).ok());
  const auto spec_of = [&](const char* object) {
    return control_plane().client().get(crd.path("v1beta1", object), soon())["spec"];
  };
  CHECK(spec_of("rounded") == yaml("{millis: 250}"));
  CHECK(spec_of("edited") == yaml("{millis: 9000, zone: a}"));
  CHECK(control_plane().kubectl({"delete", "crd", crd.name}).ok());
}

TEST_CASE("restore refuses a folder that is no whole backup") {
  const TempFolder folder;
  const auto error = [&] {
    return run({crdgate_program(), "restore", folder.path(), "--kubeconfig", control_plane().kubeconfig()})
        .err;
  };
  CHECK_THAT(error(), has_text("it has no CRD in crds/"));
  const Retirement crd("damaged");
  folder.write("crds/" + crd.name + ".json", to_json(crd.definition(Retirement::Stage::stores_old)));
  folder.write("objects/" + crd.name + ".v1.json", R"({"kind": "Widget", "metad)");
  CHECK_THAT(error(), has_text(".v1.json cannot be restored"));
  folder.write("objects/" + crd.name + ".v1beta1.json.partial", "");
  CHECK_THAT(error(), has_text("its backup was cut short"));
  CHECK_FALSE(control_plane().kubectl({"get", "crd", crd.name}).ok());
}

}  // namespace
}  // namespace crdgate::test
