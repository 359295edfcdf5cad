// Faults that lie around a CRD: in its chart, its kustomization, or the manifests beside it.

#include "tests/cli/repository.hpp"
#include "validation/model/example_crd.hpp"
#include "validation/rules/helm.hpp"
#include "validation/verdict/catalogue.hpp"

namespace crdgate::test {
namespace {

const std::string widgets(crd_of_examples);

std::string gadgets() {
  return with(with(widgets, "widget", "gadget"), "Widget", "Gadget");
}

TEST_CASE("a CRD that its kustomization omits is a warning, unless another one takes it") {
  const Project project;
  const Example& example = find_rule("crd-not-in-kustomization")->example;
  project.write("crd/widgets.yaml", widgets);
  project.write("crd/gadgets.yaml", gadgets());
  const auto faults = [&] { return faults_in(project.crdgate({"check", ".", "-o", "json"})); };
  CHECK(faults().empty());
  project.write("crd/kustomization.yaml", example.good);
  CHECK(faults().empty());
  project.write("crd/kustomization.yaml", example.bad);
  CHECK(faults() == Lines{"crd-not-in-kustomization"});
  project.write("extras/kustomization.yaml", "resources: [../crd/widgets.yaml]");
  CHECK(faults().empty());
}

TEST_CASE("a rendered kustomization is told of the CRD that it omits, and of nothing else in that") {
  const Repository repository;
  repository.write("crd/bases/widgets.yaml", with(widgets, "storage: true", "storage: false"));
  repository.write("crd/bases/gadgets.yaml", gadgets());
  repository.write("crd/kustomization.yaml", "resources: [bases/gadgets.yaml]");
  const auto faults = [&] { return faults_in(repository.render({"check", "crd", "-o", "json"})); };
  CHECK(faults() == Lines{"crd-not-in-kustomization"});
  repository.write("crd/bases/widgets.yaml", widgets);
  repository.write("crd/kustomization.yaml", "resources: [bases/gadgets.yaml, bases/widgets.yaml]");
  CHECK(faults().empty());
}

TEST_CASE("diff reports an omitted CRD only when the omission is new") {
  const Project project;
  for (const std::string side : {"old", "new"}) {
    project.write(side + "/gadgets.yaml", gadgets());
    project.write(side + "/kustomization.yaml", "resources: [gadgets.yaml]");
  }
  project.write("new/widgets.yaml", widgets);
  CHECK(faults_in(project.crdgate({"diff", "old", "new", "-o", "json"})) ==
        Lines{"crd-not-in-kustomization"});
  CHECK(faults_in(project.crdgate({"diff", "new", "new", "-o", "json"})).empty());
}

TEST_CASE("a copy of a CRD elsewhere does not hide that its kustomization omits it") {
  const Repository repository;
  for (const std::string side : {"old", "new"}) {
    repository.write(side + "/chart/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}");
    repository.write(side + "/config/gadgets.yaml", gadgets());
    repository.write(side + "/config/kustomization.yaml", "resources: [gadgets.yaml]");
  }
  repository.write("new/chart/crds/widgets.yaml", widgets);
  repository.write("new/config/widgets.yaml", widgets);
  const Lines omitted{"crd-not-in-kustomization"};
  CHECK(faults_in(repository.crdgate({"check", "new", "-o", "json"})) == omitted);
  CHECK(faults_in(repository.crdgate({"diff", "old", "new", "-o", "json"})) == omitted);
  CHECK(faults_in(repository.render({"check", "new/chart", "new/config", "-o", "json"})) == omitted);
  repository.write("new/config/kustomization.yaml", "resources: [gadgets.yaml, widgets.yaml]");
  CHECK(faults_in(repository.crdgate({"check", "new", "-o", "json"})).empty());
}

TEST_CASE("what Helm will not do with crds/ is a warning") {
  const Project project;
  const Example& example = find_rule("helm-cannot-adopt-crd")->example;
  const auto as_rendered = [](std::string_view source, const std::string& crd) {
    return fmt::format("---\n{}\n{}", source, crd);
  };
  const std::string other = as_rendered("# Source: app/crds/gadgets.yaml", gadgets());
  project.write("old.yaml", as_rendered(example.good, widgets) + other);
  const auto faults_with = [&](const std::string& rendered) {
    project.write("new.yaml", rendered + other);
    return faults_in(project.crdgate({"diff", "old.yaml", "new.yaml", "-o", "json"}));
  };
  CHECK(faults_with(as_rendered(example.good, widgets)).empty());
  CHECK(faults_with(as_rendered(example.bad, widgets)) == Lines{"helm-cannot-adopt-crd"});
  CHECK(faults_with(as_rendered(
            example.good, with(widgets, "spec: {type: object,", "spec: {description: a, type: object,"))) ==
        Lines{"helm-skips-crds"});
  CHECK(faults_with("") == Lines{"helm-skips-crds"});
}

TEST_CASE("a role's resource is flagged only if it is nearly a plural that the role lacks") {
  const Project project;
  const auto faults_with = [&](std::string_view group, std::string_view resources) {
    return faults_in(project.check(
        fmt::format(
            "{}---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: a}}, rules: [{{apiGroups: [{}], resources: [{}]}}]}}",
            with(with(valid_crd, "backups", "policies"), "Backup", "Policy"), group, resources),
        {"-o", "json"}));
  };
  for (const char* resources : {"policys", "policy/status", "Policies", "polices"})
    CHECK(faults_with("example.com", resources) == Lines{"role-plural-misspelt .rules[*].resources"});
  CHECK(faults_with("example.com", "policies.example.com").size() == 1);
  for (const char* resources : {"policies/status", "'*'", "gizmos", "policy, policies"})
    CHECK(faults_with("example.com", resources).empty());
  CHECK(faults_with("example.org", "policys").empty());
}

TEST_CASE("a Certificate may yet get its namespace and its prefix from an installer") {
  const Project project;
  const std::string crd =
      with(valid_crd, "metadata:\n",
           "metadata:\n  annotations: {cert-manager.io/inject-ca-from: ops/app-serving}\n");
  const auto faults_with = [&](std::string_view metadata) {
    return faults_in(project.check(
        fmt::format("{}---\n{{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {{{}}}}}", crd,
                    metadata),
        {"-o", "json"}));
  };
  CHECK(faults_with("name: serving, namespace: ops") == Lines{"certificate-missing metadata.annotations"});
  CHECK(faults_with("name: app-serving").empty());
  CHECK(faults_with("name: serving, namespace: system").empty());
  CHECK(project.check(crd).out == "No findings in 1 CRD.\n");
}

TEST_CASE("a Certificate's name needs a namespace, unless it is a placeholder") {
  const Project project;
  const auto faults_with = [&](std::string_view name, std::string_view beside = "") {
    const std::string annotated =
        fmt::format("metadata:\n  annotations: {{cert-manager.io/inject-ca-from: '{}'}}\n", name);
    return faults_in(project.check(with(valid_crd, "metadata:\n", annotated).append(beside), {"-o", "json"}));
  };
  CHECK(faults_with("serving") == Lines{"certificate-missing metadata.annotations"});
  CHECK(faults_with("ops/serving").empty());
  for (const char* name : {"${NAMESPACE}/serving", "CERTIFICATE_NAMESPACE/CERTIFICATE_NAME", "$(NAME)"}) {
    CHECK(faults_with(name, "---\n{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}}")
              .empty());
  }
}

TEST_CASE("a values file may have a comma and a quote in its name") {
  const Repository repository;
  repository.write("chart/Chart.yaml", "{apiVersion: v2, name: backups, version: 1.0.0}\n");
  repository.write("chart/templates/crd.yaml", with(valid_crd, "{type: string}", "{ {{ .Values.schema }} }"));
  repository.write("a,\"b.yaml", "schema: 'type: string'");
  CHECK(repository.render({"check", "chart", "--values", "a,\"b.yaml"}).ok());
  CHECK(repository.render({"check", "chart"}).status == 1);
}

}  // namespace
}  // namespace crdgate::test
