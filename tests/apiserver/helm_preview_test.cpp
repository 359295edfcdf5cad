// What `diff --cluster` says of a Helm release, against what Helm then does.

#include <fmt/format.h>

#include "cluster/store/stored_form.hpp"
#include "tests/apiserver/helm_release.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/widgets.hpp"
#include "validation/document/base64.hpp"
#include "validation/rules/helm.hpp"

namespace crdgate::test {
namespace {

std::string only_if(std::string_view condition, std::string_view text) {
  return fmt::format("{{{{ if {} }}}}\n{}{{{{ end }}}}\n", condition, text);
}

std::string piped_preview_of(const TestRelease& app, std::string_view helm_flags = "") {
  return fmt::format("helm upgrade {} ./chart --dry-run=server -o json {} | crdgate diff --cluster -",
                     app.name, helm_flags);
}

TEST_CASE("the preview renders as the upgrade does, from a folder or an archive", "[helm]") {
  TestRelease app("rendered");
  const std::string crd = app.crd("as", "a");
  app.write_chart({{"templates/a.yaml", only_if(".Values.crds", crd)}});
  CHECK_THAT(app.preview("--set crds=true").out,
             has_text("this is its install") && has_text("No findings in 1 CRD"));
  app.must("helm install rendered ./chart --set crds=true");
  app.store("as", "a");
  CHECK(
      app.shell(
             "helm package chart && crdgate diff --cluster app-1.0.0.tgz --render --release default/rendered")
          .ok());
  CHECK_THAT(app.preview("--set other=1").out,
             has_text("deleted by helm upgrade") && has_text("default/holder"));

  app.write_chart(
      {{"templates/a.yaml",
        only_if(
            R"(and .Release.IsUpgrade (.Capabilities.APIVersions.Has "rendered.helm.test/v1") (lookup "v1" "Namespace" "" "default"))",
            app.crd("as", "b"))}});
  const Outcome denied = app.preview();
  CHECK(denied.status == 1);
  CHECK_THAT(denied.out, has_text("chart/templates/a.yaml:3:") && has_text("[field-removed]"));
}

TEST_CASE("the preview deletes what the deployed revision holds, and no more", "[helm]") {
  TestRelease app("stored");
  app.install({{"templates/list.yaml", "apiVersion: v1\nkind: List\nitems:\n- " + app.crd("listed", "a")},
               {"templates/kept.yaml", app.crd("kept", "a", "helm.sh/resource-policy: keep")},
               {"templates/taken.yaml", app.crd("taken", "a")},
               {"templates/hooked.yaml", app.crd("hooked", "a")}});
  app.must("kubectl annotate crd taken.stored.helm.test --overwrite meta.helm.sh/release-name=other");
  app.write_chart({{"templates/late.yaml", app.crd("late", "a")},
                   {"templates/refused.yaml", "{apiVersion: v1, kind: Service, metadata: {name: No_Name}}"}});
  REQUIRE_FALSE(app.upgrade().ok());
  for (const char* plural : {"listed", "kept", "taken", "hooked", "late"}) app.store(plural, "a");

  app.write_chart({{"templates/hooked.yaml", app.crd("hooked", "a", "helm.sh/hook: pre-install")}});
  const std::string report = app.preview().out;
  REQUIRE(app.upgrade().ok());
  for (const auto& [plural, is_deleted] :
       {std::pair{"listed", true}, {"taken", true}, {"hooked", true}, {"kept", false}, {"late", false}}) {
    CAPTURE(plural, report);
    CHECK((report.find(fmt::format("in: {}.stored", plural)) != std::string::npos) == is_deleted);
    CHECK((app.fields_of(plural) == "gone") == is_deleted);
  }
}

TEST_CASE("the preview finds a release in ConfigMaps, and never passes one that it may not read", "[helm]") {
  TestRelease app("driver");
  app.write_chart({{"templates/a.yaml", app.crd("as", "a")}});
  app.must("HELM_DRIVER=configmap helm install driver ./chart");
  app.write_chart({});
  const std::string preview = "export HELM_DRIVER=configmap; " + piped_preview_of(app);
  CHECK_THAT(app.must(preview), has_text("Helm will delete 1 CRD: as.driver.helm.test"));
  const Outcome blind =
      app.shell(preview + " --kubeconfig " + control_plane().kubeconfig_for("no-records", "[]"));
  CHECK(blind.status == 2);
  CHECK_THAT(blind.err, has_text("no deletion was checked"));
  app.store("as", "a");
  CHECK(app.shell(preview).status == 1);
  CHECK_THAT(app.shell(preview + " --release default/other").err, has_text("the input is the release"));
}

TEST_CASE("of Helm's dry run, nothing but the CRDs is printed or saved", "[helm]") {
  TestRelease app("piped");
  app.install({{"templates/a.yaml", app.crd("as", "a")}}, "--set password=" + planted_secret);
  app.store("as", "a");
  app.write_chart(
      {{"templates/a.yaml",
        fmt::format(
            "{{apiVersion: v1, kind: List, items: [{{apiVersion: v1, kind: Secret, metadata: {{name: listed}}, stringData: {{a: {}}}}}, {}]}}",
            planted_secret, app.crd("as", "b"))}});
  app.must(
      "helm upgrade piped ./chart --dry-run=server -o json >release.json; helm upgrade piped ./chart --dry-run=server -o yaml >release.yaml");
  REQUIRE_THAT(content_of(app.folder / "release.json"), has_text(planted_secret));
  std::string printed;
  for (const char* flags :
       {"-o text --backup saved", "-o json", "-o sarif", "-o junit", "-o github", "-o markdown"}) {
    const Outcome outcome = app.shell(fmt::format("crdgate diff --cluster - {} <release.json", flags));
    CHECK(outcome.status == 1);
    printed += outcome.out + outcome.err;
  }
  CHECK(app.shell("crdgate diff --cluster release.yaml").status == 1);
  CHECK(
      app.shell("(echo Pulled: app; cat release.json) | iconv -t UTF-16 | crdgate diff --cluster -").status ==
      1);
  const Outcome cut = app.shell("sed 's/hunter2\"/hunter2\\x01\"/' release.json | crdgate diff --cluster -");
  CHECK(cut.status == 2);
  const Outcome rendered = app.preview("--set password=" + planted_secret);
  printed += rendered.out + rendered.err;
  const std::size_t command = rendered.out.find("crdgate diff --cluster");
  const std::string backup = rendered.out.substr(command, rendered.out.find('\n', command) - command);
  CHECK_THAT(app.shell(backup).err, has_text("your --set number 1"));
  CHECK_THAT(app.shell("SET_1=password=other; " + backup).out, has_text("crdgate restore crdgate-backup"));
  printed += cut.out + cut.err + app.must("find saved -type f -exec cat {} +");
  CHECK_THAT(printed,
             has_text("default/holder") && !has_text("hunter2") && !has_text(to_base64("hunter2hunter2")));
}

TEST_CASE("an upgrade applies nothing in crds/, and the preview says what would", "[helm]") {
  TestRelease app("folder");
  const auto files = [&](std::string_view fields) -> TestRelease::Files {
    return {
        {"Chart.yaml",
         "{apiVersion: v2, name: app, version: 1.0.0, dependencies: [{name: idle, version: 1.0.0, condition: idle.enabled}]}"},
        {"values.yaml", "idle: {enabled: false}"},
        {"charts/idle/Chart.yaml", "{apiVersion: v2, name: idle, version: 1.0.0}"},
        {"charts/idle/crds/c.yaml", app.crd("cs", "a")},
        {"charts/used/Chart.yaml", "{apiVersion: v2, name: used, version: 1.0.0}"},
        {"charts/used/crds/b.yaml", "---\n# Source: app/templates/old.yaml\n" + app.crd("bs", fields)},
        {"crds/a.yaml", app.crd("as", fields)}};
  };
  app.install(files("a"));
  app.store("bs", "a");
  CHECK(app.preview("--fail-on warning").out == "No findings in 2 CRDs.\n");

  app.write_chart(files("b"));
  const Outcome harmful = app.preview();
  CHECK(harmful.ok());
  CHECK_THAT(harmful.out, has_text("[helm-skips-crds]") && has_text("would be denied") &&
                              has_text("1 warning in 1 of 2 CRDs"));
  CHECK_THROWS_WITH(app.paste(harmful.out, "crdgate diff"), has_text("default/holder loses .spec.a"));
  CHECK(app.fields_of("as") == "a");

  app.write_chart(files("a b"));
  const Outcome safe = app.preview();
  CHECK_THAT(safe.out, has_text("as.folder.helm.test, bs.folder.helm.test") && has_text("would pass"));
  CHECK_THAT(app.must(piped_preview_of(app, "--reuse-values")), has_text("[helm-skips-crds]"));
  REQUIRE(app.upgrade().ok());
  CHECK(app.fields_of("as") == "a");
  app.paste(safe.out, "crdgate diff");
  CHECK(app.fields_of("as") + ", " + app.fields_of("bs") + ", " + app.fields_of("cs") == "a b, a b, gone");
  CHECK(app.preview("--fail-on warning").ok());
}

TEST_CASE("the example of helm-skips-crds is flagged, and its near miss passes", "[helm]") {
  const Example& example = helm_skips_crds.example;
  TestRelease app("example");
  const auto files = [&](std::string_view schema) -> TestRelease::Files {
    Value crd = widget_crd(example.part, schema);
    crd.find("metadata")->set("name", "widgets." + app.group);
    crd.find("spec")->set("group", app.group);
    return {{"crds/a.yaml", to_json(crd)}};
  };
  app.install(files(example.before));
  for (const std::string_view schema : {example.bad, example.good}) {
    app.write_chart(files(schema));
    CHECK((app.must(piped_preview_of(app)).find("[helm-skips-crds]") != std::string::npos) ==
          (schema == example.bad));
  }
}

TEST_CASE("the preview follows a CRD into and out of crds/", "[helm]") {
  TestRelease app("moved");
  app.install({{"crds/a.yaml", app.crd("as", "a")}, {"templates/b.yaml", app.crd("bs", "a")}});
  app.store("as", "a");
  app.store("bs", "a");
  app.write_chart({{"templates/b.yaml", app.crd("bs", "a")}});
  CHECK(app.preview("--fail-on warning").ok());
  app.write_chart({{"templates/a.yaml", app.crd("as", "a")}, {"templates/b.yaml", app.crd("bs", "a")}});
  const Outcome adopted = app.preview();
  CHECK(adopted.status == 2);
  CHECK_THAT(adopted.err, has_text("invalid ownership metadata") && has_text("--take-ownership"));
  app.write_chart({{"crds/b.yaml", app.crd("bs", "a")}});
  CHECK_THAT(app.preview().out, has_text("moves from templates/ to crds/") && has_text("1 error"));

  // Only an install by server-side apply changes a CRD that is there.
  app.write_chart({{"crds/a.yaml", app.crd("as", "b")}});
  const Outcome install = app.shell("crdgate diff --cluster chart --render --release default/second");
  app.must("helm install second ./chart");
  CHECK(app.fields_of("as") == (helm_applies_on_server() ? "b" : "a"));
  CHECK_THAT(install.out, has_text(helm_applies_on_server() ? "1 error" : "[helm-skips-crds]"));
}

TEST_CASE("a manifest in its stored form has the spec that the API server stores") {
  const Value manifest = yaml(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: forms.form.helm.test}
spec:
  group: form.helm.test
  scope: Namespaced
  preserveUnknownFields: false
  names: {plural: forms, kind: Form, shortNames: []}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {caBundle: "", service: {namespace: a, name: b}}}
  versions:
    - name: v1
      served: false
      storage: true
      deprecated: false
      subresources: {status: {}}
      additionalPrinterColumns: [{name: A, type: string, jsonPath: .spec.a, priority: 0, description: ""}]
      schema:
        openAPIV3Schema:
          type: object
          required: []
          properties:
            nullable: {type: boolean, default: false, enum: [false], nullable: false, description: null}
            count: {type: integer, minimum: 0, maximum: 9223372036854775807, exclusiveMinimum: false}
            properties: {type: object, properties: {}, default: {}}
            default: {type: object, x-kubernetes-preserve-unknown-fields: true, example: {a: ""}}
            list: {type: array, minItems: 0, items: {type: string, format: "", anyOf: [{}]}}
)");
  const Value stored = control_plane().client().create(crds_path + "?dryRun=All", manifest, soon());
  CHECK(to_pretty_json(in_stored_form(manifest)["spec"]) == to_pretty_json(stored["spec"]));
}

}  // namespace
}  // namespace crdgate::test
