#include <atomic>
#include <set>

#include <fmt/format.h>

#include "tests/apiserver/paste.hpp"
#include "tests/apiserver/retirement.hpp"
#include "tests/apiserver/stub_webhooks.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/chart.hpp"
#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

Outcome preview_of(const Value& crd) {
  return run({crdgate_program(), "diff", "--cluster", "-", "--kubeconfig", control_plane().kubeconfig()},
             {.input = to_json(crd)});
}

TEST_CASE("migrate --to moves the storage version of each CRD that loses nothing by it") {
  Retirement lossy("to-lossy");
  lossy.new_fields = "other: {type: boolean}";
  const Retirement whole("to-whole");
  for (const Retirement* crd : {&std::as_const(lossy), &whole}) {
    crd->install(Retirement::Stage::stores_old);
    REQUIRE(crd->apply("flux", "v1beta1", "one", "{size: 1}").empty());
  }
  const TempFolder folder;
  const Command command = lossy.crdgate({"migrate", whole.name, "--to", "v1", "--backup", folder / "saved"});
  Command dry_run = command;
  dry_run.emplace_back("--dry-run");
  CHECK_THAT(run(dry_run).out, has_text("Would make v1 the storage version"));
  CHECK(whole.stored_versions() == R"(["v1beta1"])");

  const Outcome moved = run(command);
  CHECK(moved.status == 1);
  CHECK_THAT(moved.out, has_text("cannot move to v1") && has_text(".spec.size") && has_text("default/one"));
  CHECK(lossy.stored_versions() == R"(["v1beta1"])");
  CHECK(whole.stored_versions() == R"(["v1"])");
  CHECK_THAT(content_of(folder / ("saved/objects/" + whole.name + ".v1beta1.json")), has_text("\"size\": 1"));
  CHECK_THAT(run(whole.crdgate({"migrate", "--to", "v11"})).err, has_text("has no version \"v11\""));
}

TEST_CASE("the printed step retires a storage version whose successor only the update brings") {
  const Retirement crd("successor");
  const auto only = [&](const char* version) {
    Value definition = crd.definition(Retirement::Stage::old_removed);
    definition.find("spec")->find("versions")->items()[0].set("name", version);
    return to_json(definition);
  };
  const auto apply = [](const std::string& manifest) {
    return control_plane().kubectl({"apply", "--server-side", "--validate=false", "-f", "-"}, manifest);
  };
  REQUIRE(apply(only("v1beta1")).ok());
  REQUIRE(wait_until([&] { return crd.apply("flux", "v1beta1", "one", "{size: 1}").empty(); }));

  // The first command is the one in a finding's fix.
  CHECK(paste_command(preview_of(parse_json(only("v1"))).out, "crdgate migrate").ok());
  CHECK(preview_of(parse_json(only("v1"))).ok());
  // The installer still owns spec.versions.
  CHECK(apply(only("v1")).ok());
  CHECK(crd.get("one")["spec"] == yaml("{size: 1}"));
}

TEST_CASE("a version stays in use until its Helm release has moved, and owner references are named") {
  ControlPlane& plane = control_plane();
  const Retirement crd("released");
  crd.install(Retirement::Stage::stores_old);
  const TempFolder folder;
  folder.write("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}\n");
  const auto release_at = [&](const char* version) {
    folder.write("chart/templates/w.yaml",
                 fmt::format("apiVersion: {}/{}\nkind: Widget\nmetadata: {{name: one}}\nspec: {{size: 1}}\n",
                             crd.group, version));
    return run(
        {helm(), "upgrade", "--install", "retiring", "chart"},
        {.env = {{"KUBECONFIG", plane.kubeconfig()}, {"HOME", folder.path()}}, .folder = folder.path()});
  };
  REQUIRE(wait_until([&] { return release_at("v1beta1").ok(); }));
  for (const char* version : {"v1beta1", "v1"}) {
    plane.create(fmt::format(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: owned-{1}, ownerReferences: [{{apiVersion: {0}/{1}, kind: Widget, name: one, uid: '1'}}]}}}}",
        crd.group, version));
  }

  const Outcome held = run(crd.crdgate({"migrate", "--to", "v1", "--retire", "v1beta1"}));
  CHECK(held.status == 1);
  CHECK_THAT(held.out, has_text("run this again:\n  default/retiring") &&
                           has_text("configmaps default/owned-v1beta1,") && !has_text("owned-v1,"));
  CHECK_THAT(crd.stored_versions(), has_text("v1beta1"));
  CHECK_THAT(preview_of(crd.definition(Retirement::Stage::old_removed)).out, has_text("[version-dropped]"));

  REQUIRE(release_at("v1").ok());
  CHECK(run(crd.crdgate({"migrate", "--retire", "v1beta1"})).ok());
  CHECK(preview_of(crd.definition(Retirement::Stage::old_removed)).ok());

  INFO("a release with no record is not known to have moved");
  REQUIRE(crd.apply("helm", "v1beta1", "kept", "{size: 1}").empty());
  crd.update(
      "helm", "v1beta1", "kept",
      "{metadata: {annotations: {meta.helm.sh/release-name: gone, meta.helm.sh/release-namespace: default}}}");
  const Outcome unknown = run(crd.crdgate({"migrate", "--retire", "v1beta1", "--dry-run"}));
  CHECK(unknown.status == 1);
  CHECK_THAT(paste_command(unknown.out, "crdgate migrate").out,
             has_text("Would move the field ownership of 1 object"));
}

TEST_CASE(
    "a Helm release that names the version only in a hook, or for an object that is gone, holds it too") {
  const bool is_hook = GENERATE(true, false);
  const std::string name = is_hook ? "hooked" : "emptied";
  const Retirement crd(name);
  crd.install(Retirement::Stage::stores_old);
  const TempFolder folder;
  folder.write("chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}\n");
  folder.write(
      "chart/templates/w.yaml",
      fmt::format("apiVersion: {}/v1beta1\nkind: Widget\nmetadata: {{name: one, annotations: {{{}}}}}\n",
                  crd.group, is_hook ? "helm.sh/hook: pre-delete" : ""));
  const auto run_helm = [&](Command arguments) {
    arguments.insert(arguments.begin(), helm());
    return run(arguments, {.env = {{"KUBECONFIG", control_plane().kubeconfig()}, {"HOME", folder.path()}},
                           .folder = folder.path()});
  };
  REQUIRE(wait_until([&] { return run_helm({"upgrade", "--install", name, "chart"}).ok(); }));
  if (!is_hook) crd.remove("one");

  // A migration that retires nothing reads no release, and takes the version out of storedVersions.
  REQUIRE(run(crd.crdgate({"migrate", "--to", "v1"})).ok());
  const Outcome held = run(crd.crdgate({"migrate", "--retire", "v1beta1"}));
  CHECK(held.status == 1);
  CHECK_THAT(held.out, has_text("run this again:\n  default/" + name));
  CHECK_THAT(crd.install(Retirement::Stage::old_removed).err, has_text("storedVersions"));
  REQUIRE(run_helm({"uninstall", name, "--no-hooks"}).ok());
  CHECK(run(crd.crdgate({"migrate", "--retire", "v1beta1"})).ok());
  CHECK(crd.install(Retirement::Stage::old_removed).ok());
}

TEST_CASE("a version is not retired while a Helm release cannot be listed or read") {
  ControlPlane& plane = control_plane();
  const Retirement crd("unsearched");
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.install(Retirement::Stage::stores_new).ok());
  const std::string no_secrets = plane.kubeconfig_for(
      "no-secrets",
      fmt::format("[{{apiGroups: [apiextensions.k8s.io, {}], resources: ['*'], verbs: ['*']}}]", crd.group));
  const Outcome unlisted =
      run({crdgate_program(), "migrate", crd.name, "--retire", "v1beta1", "--kubeconfig", no_secrets});
  CHECK(unlisted.status == 1);
  CHECK_THAT(unlisted.out, has_text("the releases cannot be listed"));

  plane.create(
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: spoiled, labels: {owner: helm, name: spoiled}}, data: {release: a}}");
  const Outcome unread = run(crd.crdgate({"migrate", "--retire", "v1beta1"}));
  CHECK(plane.kubectl({"delete", "configmap", "spoiled"}).ok());
  CHECK(unread.status == 1);
  CHECK_THAT(unread.out, has_text("default/spoiled: its record cannot be read"));
  CHECK(crd.stored_versions() == R"(["v1beta1","v1"])");

  CHECK(paste_command(unlisted.out, "crdgate migrate").ok());
  CHECK(crd.stored_versions() == R"(["v1"])");
}

TEST_CASE("migrate does not change the CRD for objects that the new version would freeze") {
  if (control_plane().release() < Release{25}) return;
  Retirement crd("frozen-after-move");
  crd.new_fields = "mode: {type: string, x-kubernetes-validations: [{rule: 'int(self) > 0'}]}";
  crd.old_fields += ", mode: {type: string}";
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "frozen", "{size: 1, mode: auto}").empty());
  REQUIRE(crd.apply("flux", "v1beta1", "fine", "{size: 1, mode: '1'}").empty());
  const Outcome refused = run(crd.crdgate({"migrate", "--to", "v1", "--keep-fields"}));
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out, has_text("default/frozen: v1 would refuse it") && !has_text("default/fine"));
  CHECK(crd.stored_versions() == R"(["v1beta1"])");
}

TEST_CASE("migrate stores no default that the version of an object's manifest refuses") {
  Retirement crd("refused-default");
  crd.old_fields = "mode: {type: string, enum: [manual]}";
  crd.new_fields = "mode: {type: string, default: auto}";
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "defaulted", "{zone: a}").empty());
  REQUIRE(crd.apply("flux", "v1beta1", "explicit", "{mode: manual}").empty());
  REQUIRE(crd.apply("flux", "v1", "moved", "{zone: a}").empty());

  const Outcome refused = run(crd.crdgate({"migrate", "--to", "v1"}));
  CHECK(refused.status == 1);
  CHECK_THAT(refused.out, has_text("default/defaulted") && has_text("v1beta1 would refuse it: .spec.mode") &&
                              !has_text("default/explicit") && !has_text("default/moved"));
  CHECK(crd.stored_versions() == R"(["v1beta1"])");
}

TEST_CASE(
    "migrate goes on with an object that is invalid at the former version, and with a renewed time stamp") {
  const StubConverter converter([](Value& /*spec*/, bool /*to_old*/) {});
  Retirement crd("stamped");
  crd.old_fields = "size: {type: integer, x-kubernetes-validations: [{rule: 'self / self == 1'}]}";
  crd.conversion = converter.conversion();
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.install(Retirement::Stage::stores_new).ok());
  REQUIRE(crd.apply("flux", "v1", "one", "{size: 0}").empty());
  crd.update("flux", "v1", "one", "{metadata: {annotations: {stamp: '0'}}}");
  const TempFolder folder;
  {
    std::atomic<int> time = 0;
    const StubMutator mutator(crd, "one", [&](bool /*is_dry_run*/) {
      return yaml(fmt::format("[{{op: add, path: /metadata/annotations/stamp, value: '{}'}}]", ++time));
    });
    const Outcome refused = run(crd.crdgate({"migrate"}), {.folder = folder.path()});
    CHECK(refused.status == 1);
    CHECK(paste_command(refused.out, "crdgate migrate", folder.path()).ok());
  }
  CHECK(crd.stored_versions() == R"(["v1"])");
  CHECK_THAT(content_of(folder / ("crdgate-backup/objects/" + crd.name + ".v1.json")),
             has_text(R"("stamp": "0")"));
  CHECK(control_plane().kubectl({"delete", "crd", crd.name}).ok());
}

TEST_CASE("the printed step retires a version whose field is renamed, and keeps the values") {
  Retirement crd("renamed-version");
  crd.new_fields = "sizeInGb: {type: integer}";
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "one", "{size: 1}").empty());
  const Value update = crd.definition(Retirement::Stage::old_removed);
  CHECK_THAT(run(crd.crdgate({"migrate", "--to", "v1"})).out, has_text("--to v1 --keep-fields"));

  const std::string report = preview_of(update).out;
  CHECK_THAT(report, !has_text("kubectl edit"));
  CHECK(paste_command(report.substr(report.find("Next steps")), "crdgate migrate").ok());
  CHECK(crd.get("one")["spec"] == yaml("{size: 1}"));
  CHECK(preview_of(update).status == 1);
  REQUIRE(crd.apply("flux", "v1", "one", "{sizeInGb: 1}").empty());
  CHECK(preview_of(update).ok());
}

TEST_CASE("migrate offers to keep a field that the storage version lacks already") {
  Retirement crd("kept-field");
  crd.new_fields = "other: {type: boolean}";
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1beta1", "one", "{size: 1}").empty());
  REQUIRE(crd.install(Retirement::Stage::stores_new).ok());
  CHECK(paste_command(run(crd.crdgate({"migrate"})).out, "crdgate migrate").ok());
  CHECK(crd.stored_versions() == R"(["v1"])");
  CHECK(crd.get("one")["spec"] == yaml("{size: 1}"));
}

TEST_CASE("a likely rename is to be backed up and restored, and another removal to be cleared") {
  Retirement crd("renamed");
  crd.install(Retirement::Stage::stores_old);
  REQUIRE(crd.apply("flux", "v1", "one", "{size: 1}").empty());
  const auto advice_for = [&](const char* fields) {
    crd.old_fields = crd.new_fields = fields;
    return preview_of(crd.definition(Retirement::Stage::stores_old)).out;
  };
  CHECK_THAT(advice_for("sizeInGb: {type: integer}"), has_text("renamed to .spec.sizeInGb") &&
                                                          !has_text("kubectl edit") &&
                                                          has_text("crdgate restore crdgate-backup"));
  CHECK_THAT(advice_for("paused: {type: boolean}"), has_text("kubectl edit") && !has_text("crdgate restore"));
}

}  // namespace
}  // namespace crdgate::test
