#include <filesystem>

#include "tests/cli/project.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("the exit status distinguishes a pass, findings and unchecked input") {
  const Project project;
  const std::string with_yaml_warning = with(valid_crd, "served: true", "served: yes");
  CHECK(project.check(valid_crd).out == "No findings in 1 CRD.\n");
  CHECK(project.check(valid_crd).status == 0);
  CHECK(project.check(untyped()).status == 1);
  CHECK(project.check(with(valid_crd, "served: true", "served: 'true'")).status == 1);
  CHECK(project.check(with_yaml_warning).status == 0);
  CHECK(project.check(with_yaml_warning, {"--fail-on", "warning"}).status == 1);
  CHECK(project.check("kind: ConfigMap", {"--allow-empty"}).status == 0);
  CHECK_THAT(project.crdgate({"--version"}).out, has_text("crdgate 0."));

  project.write("policy.yaml", "rules:\n  type-mising: warning\n");
  const std::pair<Outcome, std::string> unchecked[] = {
      {project.check("kind: ConfigMap"), "no CustomResourceDefinition in crd.yaml"},
      {project.check(with(valid_crd, "k8s.io/v1\nkind: Custom", "k8s.io/v1\nkind: Costum")),
       "crd.yaml:1:1: error: a CRD needs"},
      {project.check(with(valid_crd, "Namespaced", "{{ .Values.scope }}")),
       "crd.yaml:7:10: error: this looks like a Helm template"},
      {project.check("{kind: List, items: [{kind: List}]}"), "a List inside a List"},
      {project.check(valid_crd, {"--kube-version", "1.9"}), "not a release from 1.11 on"},
      {project.check(valid_crd, {"--policy", "policy.yaml"}), "policy.yaml:2:3"},
      {project.check(valid_crd, {"-o", "xml"}), "sarif"},
      {project.crdgate({"check", "absent.yaml"}), "absent.yaml: error: cannot be read: No such file"},
      {project.crdgate({"check", "-"}), "no CustomResourceDefinition in standard input"},
      {project.crdgate({"diff", "crd.yaml"}), "OLD and NEW"},
      {project.crdgate({"diff", "--cluster", "crd.yaml", "--kubeconfig", "absent"}), "absent"},
      {project.crdgate({"chekc"}), "crdgate --help"},
      {project.crdgate({}), "Usage:"},
  };
  for (const auto& [outcome, message] : unchecked) {
    CHECK_THAT(outcome.err, has_text(message));
    CHECK(outcome.status == 2);
  }
}

TEST_CASE("a CRD gives the same findings however it was saved") {
  const Project project;
  const std::string clean =
      with(with(valid_crd, "minimum: 1", "minimum: 1, default: 0"), "storage: {", "größe: {pattern: a, ");
  const auto findings_of = [&](const std::string& content) {
    const Outcome outcome = project.crdgate({"check", "-", "-o", "json"}, content);
    CHECK(outcome.status == 1);
    Value report = parse_json(outcome.out);
    Lines findings;
    for (Value& finding : report.find("findings")->items()) {
      finding.erase("line");
      finding.erase("column");
      findings.insert(to_json(finding));
    }
    return findings;
  };

  const Value value = parse_documents(clean).at(0).value;
  Value bare_item = value;
  bare_item.erase("apiVersion");
  bare_item.erase("kind");
  std::string utf16 = "\xFF\xFE";
  for (std::string_view rest = clean; !rest.empty();) {
    utf16.append({static_cast<char>(take_code_point(rest)), '\0'});
  }
  const std::string from_cluster = with(clean, "metadata:\n", R"(metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  generation: 2
  resourceVersion: "7"
  uid: 01234567-89ab-4cde-a012-3456789abcde
)") + "  conversion: {strategy: None}\nstatus: {acceptedNames: {plural: backups, kind: Backup}, conditions: "
      "null, storedVersions: [v1]}\n";

  const std::pair<const char*, std::string> ways[] = {
      {"CRLF", with(clean, "\n", "\r\n")},
      {"a byte order mark", "\xEF\xBB\xBF" + clean},
      {"UTF-16", utf16},
      {"no final newline", std::string(trim(clean))},
      {"comments", "# Licence\n\n" + with(clean, "\n", "  # note\n\n")},
      {"helm template",
       "---\n# Source: a.yaml\n---\nkind: ConfigMap\napiVersion: v1\n--- # next\n" + clean + "...\n---\n"},
      {"anchors", with(with(clean, "group: example.com", "<<: {group: example.com}"),
                       "type: object\n          properties:\n            spec:\n              type: object",
                       "type: &o object\n          properties:\n            spec:\n              type: *o")},
      {"JSON", to_json(value)},
      {"indented JSON with a mark", "\xEF\xBB\xBF" + with(to_pretty_json(value), "\n", "\r\n")},
      {"JSON objects in a row", R"({"kind": "Namespace"})" + to_json(value)},
      {"a List", "apiVersion: v1\nkind: List\nitems:\n- " + with(clean, "\n", "\n  ")},
      {"a typed list", to_json(Value::object({{"apiVersion", value["apiVersion"]},
                                              {"kind", "CustomResourceDefinitionList"},
                                              {"items", Value::array({bare_item})}}))},
      {"kubectl get", from_cluster},
  };
  const Lines expected = findings_of(clean);
  REQUIRE(expected.size() > 2);
  for (const auto& [way, content] : ways) {
    CAPTURE(way);
    CHECK(findings_of(content) == expected);
  }
}

TEST_CASE("a folder is searched for manifests, and a broken one does not hide the others") {
  const Project project;
  project.write("crds/a/broken.yml", "spec: [");
  project.write("crds/b/backup.YAML", untyped());
  project.write("crds/values.yaml", "- just a list");
  project.write("crds/README.md", "a: [");
  project.write("crds/.git/config.yaml", "a: [");
  std::filesystem::create_directory_symlink("..", project / "crds/b/loop");
  const Outcome outcome = project.crdgate({"check", "crds", "crds/b/backup.YAML", "-o", "json"});
  CHECK(outcome.status == 2);
  CHECK(faults_in(outcome) == Lines{"type-missing .spec.storage"});
  const Value report = parse_json(outcome.out);
  REQUIRE(report["unchecked"].items().size() == 1);
  CHECK(report["unchecked"].items()[0]["file"].text() == "crds/a/broken.yml");
}

TEST_CASE("samples are validated against their CRD, and CRDs are checked for name conflicts") {
  const Project project;
  const std::string samples = backup("good", "{copies: 1}") + backup("bad", "{copies: 0, storag: s3}");
  CHECK(faults_in(project.check(samples + "---\n" + valid_crd, {"-o", "json"})) ==
        Lines{"sample-field-dropped .spec.storag", "sample-invalid .spec.copies"});
  CHECK_THAT(project.check(valid_crd + samples).out, has_text("in 1 CRD and 2 sample objects."));

  const Outcome clash = project.check(valid_crd + "---\n" + with(valid_crd, "backups", "copies"));
  CHECK(clash.status == 1);
  CHECK_THAT(clash.out, has_text("backups.example.com"));
}

TEST_CASE("a sample with a misspelt field is an error, also in a status that a create would drop") {
  const Project project;
  const std::string crd =
      with(valid_crd, "      schema:\n", "      subresources: {status: {}}\n      schema:\n") +
      "            status: {type: object, properties: {phase: {type: string}}}\n";
  CHECK(project.check(crd + backup("a", "{storag: s3}")).status == 1);
  CHECK(project.check(crd + backup("a", "{storage: s3}") + "status: {phaze: Done}").status == 1);
  CHECK(project.check(crd + backup("a", "{storage: s3}") + "status: {phase: 1}").status == 0);
}

TEST_CASE("a YAML warning in a List belongs to its own item") {
  const Project project;
  const std::string second =
      with(with(with(valid_crd, "served: true", "served: on"), "backups", "copies"), "Backup", "Copy");
  const Value report = parse_json(project
                                      .check("kind: List\nitems:\n- " + with(valid_crd, "\n", "\n  ") +
                                                 "\n- " + with(second, "\n", "\n  "),
                                             {"-o", "json"})
                                      .out);
  std::vector<std::string_view> warned;
  for (const Value& finding : report["findings"].items()) {
    if (finding["rule"].text() == "yaml-surprise") warned.push_back(finding["crd"].text());
  }
  CHECK(warned == std::vector<std::string_view>{"copies.example.com"});
}

TEST_CASE("--kube-version overrides the policy's") {
  const Project project;
  project.write("policy.yaml", "kubeVersion: '1.15'");
  CHECK(project.check(valid_crd, {"--policy", "policy.yaml"}).status == 1);
  CHECK(project.check(valid_crd, {"--policy", "policy.yaml", "--kube-version", "v1.16.2"}).status == 0);
}

TEST_CASE("only the first few misspelt names of a required list get a suggestion") {
  std::string properties;
  std::string required;
  for (int i = 10; i < 40; ++i) {
    properties += fmt::format("field{}: {{type: string}}, ", i);
    required += fmt::format("feeld{}, ", i);
  }
  const std::string schema =
      fmt::format("{{type: object, required: [{}], properties: {{{}}}}}", required, properties);
  const Outcome outcome = Project().check(with(valid_crd, "{type: string}", schema), {"--no-fold"});
  CHECK_THAT(outcome.out, has_text("30 errors"));
  CHECK_THAT(outcome.out, has_text("Did you mean \"field29\"") && !has_text("Did you mean \"field30\""));
}

}  // namespace
}  // namespace crdgate::test
