#include "tests/cli/repository.hpp"

namespace crdgate::test {
namespace {

/// Its served version lacks `storage`, which only a conversion webhook makes harmless.
const std::string crd_of_two_versions = valid_crd + R"(    - name: v2
      served: true
      storage: false
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                copies: {type: integer, minimum: 1}
)";

const std::string patch_head =
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: "
    "backups.example.com}\n";

void write_kustomization(const Repository& repository, const std::string& crd) {
  repository.write("config/bases/backup.yaml", crd);
  repository.write("config/sample.yaml", backup("nightly", "{copies: 1}"));
  repository.write("config/patches/sample.yaml", backup("nightly", "{$patch: replace, copies: 2}"));
  repository.write("config/patches/unused.yaml", patch_head);
  repository.write("config/patches/webhook.yaml",
                   patch_head +
                       "spec: {conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],\n"
                       "  clientConfig: {url: 'https://a.example'}}}}\n");
  repository.write("config/kustomization.yaml",
                   "resources: [bases/backup.yaml, sample.yaml]\npatches: [{path: patches/webhook.yaml}, "
                   "{path: patches/sample.yaml}]\n");
}

void write_chart(const Repository& repository, std::string_view folder, const std::string& crd) {
  repository.write("chart/Chart.yaml", "{apiVersion: v2, name: backups, version: 1.0.0}\n");
  repository.write("chart/values.yaml", "least: 1\n");
  repository.write(fmt::format("chart/{}/backup.yaml", folder), crd);
}

std::string templated(const std::string& crd) {
  return "{{- /* A comment\n   of two lines */ -}}\n" +
         with(crd, "minimum: 1}", "minimum: {{ .Values.least }}, maximum: 9}");
}

TEST_CASE("patches and templates in a folder are skipped with one note, and are errors when named") {
  const Repository repository;
  write_kustomization(repository, valid_crd);
  write_chart(repository, "templates", templated(valid_crd));
  repository.write("chart/templates/quoted.yaml",
                   with(valid_crd, "backups.example.com", "'{{ .Release.Name }}'"));
  const Outcome whole = repository.crdgate({"check", "."});
  CHECK(whole.ok());
  CHECK_THAT(whole.out, has_text("skipped 3 Kustomize patches and 2 Helm templates") && has_text("--render"));
  CHECK(repository.crdgate({"check", "config/patches/webhook.yaml"}).status == 1);
  CHECK(repository.crdgate({"check", "chart/templates/backup.yaml"}).status == 2);
  CHECK_THAT(repository.crdgate({"check", "chart"}).err,
             has_text("no CustomResourceDefinition") && has_text("--render"));

  repository.write("config/bases/backup.yaml", patch_head);
  CHECK(repository.crdgate({"check", "."}).status == 1);
  repository.write("config/patches/broken.yaml", "spec: [");
  CHECK(repository.crdgate({"check", "."}).status == 2);
}

TEST_CASE("a template outside any chart is skipped by name, since it may be a broken manifest") {
  const Project project;
  project.write("crd.yaml", valid_crd);
  project.write("alerts/rule.yaml", "kind: Rule\nsummary: {{ $labels.pod }} is down\n");
  const Outcome outcome = project.crdgate({"check", "."});
  CHECK(outcome.ok());
  CHECK_THAT(outcome.out, has_text("alerts/rule.yaml") && has_text("quotes") && !has_text("--render"));
  project.write("alerts/rule.yaml", "kind: Rule\nlabels: {{}}\n");
  CHECK(project.crdgate({"check", "."}).status == 2);
}

TEST_CASE("a finding that assumes no conversion webhook says so if a patch adds one") {
  const Repository repository;
  write_kustomization(repository, crd_of_two_versions);
  CHECK_THAT(repository.crdgate({"check", "config/bases"}).out,
             has_text("[versions-lose-fields]") && has_text("assumes no conversion webhook") &&
                 has_text("config/patches/webhook.yaml"));
  CHECK(repository.render({"check", "config"}).out == "No findings in 1 CRD and 1 sample object.\n");
  repository.write("config/kustomization.yaml", "resources: [bases/backup.yaml]\n");
  CHECK_THAT(repository.crdgate({"check", "config/bases"}).out,
             has_text("[versions-lose-fields]") && !has_text("assumes"));
}

TEST_CASE("--render runs kustomize and helm at both revisions, and points to the source") {
  const Repository repository;
  write_kustomization(repository, valid_crd);
  write_chart(repository, "templates", templated(valid_crd));
  repository.write("production.yaml", "least: 1\n");
  repository.commit();
  const std::string bounded = with(valid_crd, "{type: string}", "{type: string, maxLength: 3}");
  write_kustomization(repository, bounded);
  write_chart(repository, "templates", templated(bounded));
  CHECK_THAT(repository.render({"diff", "--base", "main", "config"}).out,
             has_text("config/bases/backup.yaml:21:41: error: maxLength"));
  CHECK_THAT(
      repository.render({"diff", "--base", "main", "chart"}).out,
      has_text("chart/templates/backup.yaml:23:") && has_text("storage: {type: string, maxLength: 3}"));

  CHECK(faults_in(repository.render({"check", "chart", "--set", "least=10", "-o", "json"})) ==
        Lines{"bounds-unsatisfiable .spec.copies"});
  repository.write("production.yaml", "least: 2\n");
  CHECK_THAT(repository.render({"diff", "--base", "main", "chart", "--values", "production.yaml"}).out,
             has_text("minimum goes from 1 to 2"));
}

TEST_CASE("a renderer that is missing or fails is status 2, and kubectl stands in for kustomize") {
  const Repository repository;
  write_kustomization(repository, valid_crd);
  write_chart(repository, "templates", "{{ fail \"no such value\" }}\n");
  const Outcome failed = repository.render({"check", "chart"});
  CHECK(failed.status == 2);
  CHECK_THAT(failed.err, has_text("helm template chart failed") && has_text("no such value"));

  const TempFolder programs;
  const Outcome missing = repository.render({"check", "config"}, programs.path());
  CHECK(missing.status == 2);
  CHECK_THAT(missing.err, has_text("neither kustomize nor kubectl"));
  const Outcome kubectl =
      run({"sh", "-c", "command -v kubectl"}, {.env = {{"PATH", Repository::tools_path()}}});
  std::filesystem::create_symlink(trim(kubectl.out), programs / "kubectl");
  CHECK(repository.render({"check", "config"}, programs.path()).ok());
}

TEST_CASE("a CRD that leaves its Helm release is deleted, unless it was kept") {
  const Repository repository;
  const auto annotated = [](std::string_view annotation) {
    return with(valid_crd, "metadata:\n", fmt::format("metadata:\n  annotations: {{{}}}\n", annotation));
  };
  const auto upgrade = [&](const std::string& before, std::string_view folder, const std::string& after) {
    std::filesystem::remove_all(repository / "chart");
    write_chart(repository, "templates", before);
    repository.write("old.yaml", run({helm(), "template", "--include-crds", repository / "chart"}).out);
    std::filesystem::remove_all(repository / "chart");
    write_chart(repository, folder, after);
    return faults_in(repository.render({"diff", "old.yaml", "chart", "-o", "json"}));
  };
  CHECK(upgrade(valid_crd, "crds", valid_crd) == Lines{"crd-deleted"});
  CHECK(upgrade(valid_crd, "templates", annotated("helm.sh/hook: pre-install")) == Lines{"crd-deleted"});
  CHECK(upgrade(valid_crd, "templates", annotated("helm.sh/resource-policy: keep")).empty());
  CHECK(upgrade(annotated("helm.sh/resource-policy: keep"), "crds", valid_crd).empty());
}

TEST_CASE("a CRD that becomes a template is not called deleted, nor passed") {
  const Repository repository;
  write_chart(repository, "crds", valid_crd);
  repository.commit();
  std::filesystem::remove_all(repository / "chart/crds");
  write_chart(repository, "templates", templated(valid_crd));
  const Outcome outcome = repository.crdgate({"diff", "--base", "main", "."});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.out + outcome.err, has_text("was not compared") && !has_text("crd-deleted"));
}

}  // namespace
}  // namespace crdgate::test
