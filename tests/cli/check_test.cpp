#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/process.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

const std::string sound = R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.com
spec:
  group: example.com
  scope: Namespaced
  names: {plural: backups, kind: Backup}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                copies: {type: integer, minimum: 1}
                storage: {type: string}
)";

std::string with(std::string text, std::string_view from, std::string_view to) {
  REQUIRE(text.find(from) != std::string::npos);
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string untyped() {
  return with(sound, "{type: string}", "{}");
}

std::string without_storage() {
  return with(sound, "                storage: {type: string}\n", "");
}

std::string backup(std::string_view name, std::string_view spec) {
  return fmt::format(
      "---\napiVersion: example.com/v1\nkind: Backup\nmetadata: {{name: {}, namespace: prod}}\nspec: {}\n",
      name, spec);
}

/// A folder to run crdgate in.
struct Project : TempFolder {
  Outcome crdgate(Command arguments, std::string input = {}) const {
    arguments.insert(arguments.begin(), crdgate_program());
    return run(arguments, {.input = std::move(input), .folder = path()});
  }

  Outcome check(const std::string& content, Command flags = {}) const {
    write("crd.yaml", content);
    flags.insert(flags.begin(), {"check", "crd.yaml"});
    return crdgate(flags);
  }
};

using Lines = std::multiset<std::string>;

/// "rule field" for each finding in a JSON report that is not just `info`.
Lines faults_in(const Outcome& outcome) {
  const Value report = parse_json(outcome.out);
  Lines faults;
  for (const Value& finding : report["findings"].items()) {
    if (finding["severity"].text() == "info") continue;
    faults.emplace(trim(fmt::format("{} {}", finding["rule"].text(), finding["field"].text())));
  }
  return faults;
}

TEST_CASE("the exit status tells clean from faulty from unchecked") {
  const Project project;
  const std::string surprising = with(sound, "served: true", "served: yes");
  CHECK(project.check(sound).out == "No findings in 1 CRD.\n");
  CHECK(project.check(sound).status == 0);
  CHECK(project.check(untyped()).status == 1);
  CHECK(project.check(with(sound, "served: true", "served: 'true'")).status == 1);
  CHECK(project.check(surprising).status == 0);
  CHECK(project.check(surprising, {"--fail-on", "warning"}).status == 1);
  CHECK(project.check("kind: ConfigMap", {"--allow-empty"}).status == 0);
  CHECK_THAT(project.crdgate({"--version"}).out, has_text("crdgate 0."));

  project.write("policy.yaml", "rules:\n  type-mising: warning\n");
  const std::pair<Outcome, std::string> unchecked[] = {
      {project.check("kind: ConfigMap"), "no CustomResourceDefinition in crd.yaml"},
      {project.check(with(sound, "k8s.io/v1\nkind: Custom", "k8s.io/v1\nkind: Costum")),
       "crd.yaml:1:1: error: a CRD needs"},
      {project.check(with(sound, "Namespaced", "{{ .Values.scope }}")),
       "crd.yaml:7:10: error: this looks like a Helm template"},
      {project.check("{kind: List, items: [{kind: List}]}"), "a List inside a List"},
      {project.check(sound, {"--kube-version", "1.99"}), "not a release from 1.11 to"},
      {project.check(sound, {"--policy", "policy.yaml"}), "policy.yaml:2:3"},
      {project.check(sound, {"-o", "xml"}), "sarif"},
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
      with(with(sound, "minimum: 1", "minimum: 1, default: 0"), "storage: {", "größe: {pattern: a, ");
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
  project.write("crds/a/broken.yml", "a: [");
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

TEST_CASE("samples are held to their CRD, and CRDs to each other's names") {
  const Project project;
  const std::string samples = backup("good", "{copies: 1}") + backup("bad", "{copies: 0, storag: s3}");
  CHECK(faults_in(project.check(samples + "---\n" + sound, {"-o", "json"})) ==
        Lines{"sample-field-dropped .spec.storag", "sample-invalid .spec.copies"});
  CHECK_THAT(project.check(sound + samples).out, has_text("in 1 CRD and 2 sample objects."));

  const Outcome clash = project.check(sound + "---\n" + with(sound, "backups", "copies"));
  CHECK(clash.status == 1);
  CHECK_THAT(clash.out, has_text("backups.example.com"));
}

TEST_CASE("a surprise in a List goes to its own item") {
  const Project project;
  const std::string second =
      with(with(with(sound, "served: true", "served: on"), "backups", "copies"), "Backup", "Copy");
  const Value report = parse_json(
      project
          .check("kind: List\nitems:\n- " + with(sound, "\n", "\n  ") + "\n- " + with(second, "\n", "\n  "),
                 {"-o", "json"})
          .out);
  std::vector<std::string_view> surprised;
  for (const Value& finding : report["findings"].items()) {
    if (finding["rule"].text() == "yaml-surprise") surprised.push_back(finding["crd"].text());
  }
  CHECK(surprised == std::vector<std::string_view>{"copies.example.com"});
}

TEST_CASE("--kube-version overrides the policy's") {
  const Project project;
  project.write("policy.yaml", "kubeVersion: '1.15'");
  CHECK(project.check(sound, {"--policy", "policy.yaml"}).status == 1);
  CHECK(project.check(sound, {"--policy", "policy.yaml", "--kube-version", "v1.16.2"}).status == 0);
}

TEST_CASE("the text report reads like a compiler's") {
  const Project project;
  const std::string report = project.check(with(untyped(), "\n", "\r\n")).out;
  CHECK(report.starts_with("crd.yaml:21:17: error: "));
  CHECK_THAT(report, has_text(R"([type-missing]
     21 |                 storage: {}
        |                 ^~~~~~~
      in: backups.example.com v1 .spec.storage
     fix: )"));
  CHECK(report.ends_with("\n\n1 error in 1 CRD.\n"));
  CHECK_THAT(project.check(sound, {"--show-info"}).out, has_text("info: "));

  const std::string many =
      with(sound, "storage: {type: string}",
           "a: {}\n                " + with("b: {}\nc: {}\nd: {}\ne: {}", "\n", "\n                "));
  CHECK_THAT(project.check(many).out, has_text("2 more of type-missing"));
  CHECK_THAT(project.check(many, {"--no-fold"}).out, has_text(".spec.e"));

  const std::string one_line = project.check(to_json(parse_documents(untyped()).at(0).value)).out;
  CHECK_THAT(one_line, has_text(R"("storage":{})"));
  CHECK_THAT(one_line, has_text("1 | ..."));
}

TEST_CASE("colour is for terminals that want it") {
  const Project project;
  const std::string command = fmt::format("{} check {}", shell_word(crdgate_program()),
                                          shell_word(project.write("crd.yaml", untyped())));
  const auto is_coloured = [&](const std::optional<std::string>& no_color) {
    const Outcome outcome =
        run({"script", "-qec", command, "/dev/null"}, {.env = {{"TERM", "xterm"}, {"NO_COLOR", no_color}}});
    CHECK_THAT(outcome.out, has_text("type-missing"));
    return outcome.out.find('\x1b') != std::string::npos;
  };
  CHECK(is_coloured(std::nullopt));
  CHECK_FALSE(is_coloured("1"));
}

TEST_CASE("each format keeps a user's text as text") {
  const Project project;
  const std::string file = "a b,100%:<&>.yaml";
  project.write(file, with(sound, "storage: {type: string}", R"("</x>]]>\"\e[2J\n::error::%0A\uFFFF": {})"));
  const auto report = [&](const char* format) {
    const Outcome outcome = project.crdgate({"check", file, "absent", "-o", format});
    CHECK(outcome.status == 2);
    CHECK(outcome.out.find('\x1b') == std::string::npos);
    CHECK(outcome.out.find("\n::error::") == std::string::npos);
    return outcome.out;
  };
  CHECK_THAT(report("text"), has_text(R"(\u001b[2J\n::error::)"));
  CHECK(parse_json(report("json"))["findings"].items()[0]["file"].text() == file);

  const std::string github = report("github");
  CHECK_THAT(github, has_text("\n::error file=a b%2C100%25%3A<&>.yaml,line=21,col=17,title="));
  CHECK_THAT(github, has_text("::error::%250A"));

  const std::string junit = report("junit");
  CHECK_THAT(junit, has_text(R"(tests="2" failures="1" errors="1")"));
  CHECK_THAT(junit, has_text(R"(classname="a b,100%:&lt;&amp;&gt;.yaml")"));
  CHECK(junit.find("</x>") == std::string::npos);
  CHECK(junit.find("\uFFFF") == std::string::npos);

  const Value sarif = parse_json(report("sarif"));
  const Value& sarif_run = sarif["runs"].items()[0];
  const Value& result = sarif_run["results"].items()[0];
  const Value& location = result["locations"].items()[0]["physicalLocation"];
  CHECK(location["artifactLocation"]["uri"].text() == "a%20b%2C100%25%3A%3C%26%3E.yaml");
  CHECK(location["region"]["startLine"].integer() == 21);
  CHECK(sarif_run["tool"]["driver"]["rules"].items()[result["ruleIndex"].integer()]["id"] ==
        result["ruleId"]);
  CHECK(sarif_run["invocations"].items()[0]["executionSuccessful"] == Value(false));
}

TEST_CASE("diff holds a risky change against the objects, or against its author") {
  const Project project;
  project.write("old.yaml", sound);
  project.write("new.yaml", without_storage());
  project.write("unharmed.yaml", backup("idle", "{copies: 1}") +
                                     with(backup("other", "{storage: s3}"), "example.com", "example.org"));
  project.write("harmed.yaml", backup("nightly", "{storage: s3}"));
  project.write("broken.yaml", "a: [");
  const auto diff = [&](Command more) {
    more.insert(more.begin(), {"diff", "old.yaml", "new.yaml"});
    return project.crdgate(more);
  };
  CHECK(project.crdgate({"diff", "old.yaml", "-"}, sound).out == "No findings in 1 CRD.\n");
  CHECK(diff({}).status == 1);
  CHECK(diff({"--objects", "unharmed.yaml"}).status == 0);
  CHECK_THAT(diff({"--objects", "broken.yaml"}).out, has_text("could not be read"));

  const Outcome harm = diff({"--objects", "unharmed.yaml", "--objects", "harmed.yaml", "-o", "json"});
  CHECK(harm.status == 1);
  CHECK(faults_in(harm) == Lines{"field-removed .spec.storage"});
  CHECK(to_json(parse_json(harm.out)["findings"].items()[0]["objects"]) ==
        R"([{"effect":"loses-data","name":"nightly","namespace":"prod","path":".spec.storage"}])");

  project.write("policy.yaml", "exemptions: [{rules: [field-removed], reason: moved to v2}]");
  const Outcome excused = diff({"--policy", "policy.yaml"});
  CHECK(excused.status == 0);
  CHECK_THAT(excused.out, has_text("let through by an exemption: moved to v2"));
}

TEST_CASE("diff pairs CRDs by name, and takes the rest for creates and deletions") {
  const Project project;
  const std::string copies = with(with(sound, "backups", "copies"), "Backup", "Copy");
  project.write("old/all.yaml", sound + "---\n" + copies);
  project.write("new/z.yaml", sound);
  project.write("new/a.yaml", with(untyped(), "example.com", "example.org"));
  project.write("none.yaml", "");
  const Outcome outcome = project.crdgate({"diff", "old", "new"});
  CHECK_THAT(outcome.out, has_text("in: backups.example.org v1 .spec.storage"));
  CHECK_THAT(outcome.out, has_text("in: copies.example.com"));
  CHECK(project.crdgate({"diff", "old", "new", "--objects", "none.yaml"}).out.find("copies") ==
        std::string::npos);

  project.write("new/copies.yaml", copies + "  broken: [");
  CHECK(project.crdgate({"diff", "old", "new"}).out.find("copies") == std::string::npos);
  CHECK_THAT(project.crdgate({"diff", "old", "-"}, sound + "---\n" + untyped()).err,
             has_text("defined differently at <stdin>:1:1"));
  CHECK_THAT(project.crdgate({"diff", "-", "-"}, sound).err, has_text("only once"));
}

}  // namespace
}  // namespace crdgate::test
