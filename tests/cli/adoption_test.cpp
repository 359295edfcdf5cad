#include <fmt/format.h>

#include "tests/cli/project.hpp"
#include "tests/support/widgets.hpp"
#include "validation/model/example_crd.hpp"
#include "validation/rules/bundles.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("each rule about several documents flags its bad example, and passes its good one") {
  const Project project;
  for (const Rule* rule : bundle_rules.rules) {
    const auto report_on = [&](std::string_view fragment, std::size_t description_length) {
      const std::string crd =
          with(std::string(crd_of_examples), "spec: {type: object,",
               fmt::format("spec: {{description: '{}', type: object,", random_letters(description_length)));
      return project.check(fmt::format("{}{}\n", crd, fragment), {"--show-info"}).out;
    };
    const std::string id = fmt::format("[{}]", rule->id);
    CHECK_THAT(report_on(rule->example.bad, rule->example.bad_description_length),
               has_text(id) && has_text(fmt::format("{}: ", name_of(rule->severity))));
    CHECK_THAT(report_on(rule->example.good, rule->example.good_description_length),
               !has_text(id) && !has_text("error"));
  }
}

TEST_CASE("a missing separator is an error wherever it loses a CRD, and nowhere else") {
  const Project project;
  const std::string service = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n";
  project.write("old.yaml", valid_crd);
  project.write("new.yaml", valid_crd + "---\n" + with(valid_crd, "backups", "copies") + service);
  CHECK(faults_in(project.crdgate({"diff", "old.yaml", "new.yaml", "-o", "json"})) ==
        Lines{"separator-missing"});
  CHECK(project.check(valid_crd + "---\n" + service + service).ok());
}

TEST_CASE("copies of a CRD that agree are checked once, and a sample may suit any that differ") {
  const Project project;
  project.write("a/crd.yaml", untyped());
  project.write("b/crd.yaml", "# The same.\n" + untyped());
  CHECK(faults_in(project.crdgate({"check", ".", "-o", "json"})) == Lines{"type-missing .spec.storage"});

  project.write("a/crd.yaml", without_storage());
  project.write("b/crd.yaml", valid_crd + backup("nightly", "{storage: s3}"));
  CHECK(faults_in(project.crdgate({"check", ".", "-o", "json"})) == Lines{"crd-defined-twice"});
  CHECK(faults_in(project.crdgate({"diff", ".", ".", "-o", "json"})).empty());
}

TEST_CASE("a copy that is deleted is compared with the one that its users get instead") {
  const Project project;
  project.write("old/small/crd.yaml", without_storage());
  project.write("old/full/crd.yaml", valid_crd);
  project.write("shrunk/small/crd.yaml", without_storage());
  project.write("grown/full/crd.yaml", valid_crd);
  CHECK(faults_in(project.crdgate({"diff", "old", "shrunk", "-o", "json"})) ==
        Lines{"field-removed .spec.storage"});
  CHECK(faults_in(project.crdgate({"diff", "old", "grown", "-o", "json"})).empty());
}

TEST_CASE("of two copies in one file, the last ones are compared") {
  const Project project;
  project.write("full.yaml", without_storage() + "---\n" + valid_crd);
  project.write("small.yaml", valid_crd + "---\n" + without_storage());
  CHECK(faults_in(project.crdgate({"diff", "full.yaml", "small.yaml", "-o", "json"})) ==
        Lines{"field-removed .spec.storage"});
  CHECK(faults_in(project.crdgate({"diff", "full.yaml", "full.yaml", "-o", "json"})).empty());
}

TEST_CASE("each copy is compared with the old one at its own path") {
  const Project project;
  project.write("old/a/crd.yaml", without_storage());
  project.write("old/b/crd.yaml", valid_crd);
  project.write("new/a/crd.yaml", without_storage());
  project.write("new/b/crd.yaml", without_storage());
  CHECK(faults_in(project.crdgate({"diff", "old", "new", "-o", "json"})) ==
        Lines{"field-removed .spec.storage"});
}

TEST_CASE("--exclude and the policy's exclude leave files and folders out") {
  const Project project;
  project.write("config/crd.yaml", valid_crd);
  project.write("hack/invalid/broken.yaml", "spec: [");
  CHECK(project.crdgate({"check", "."}).status == 2);
  for (const char* pattern :
       {"hack", "hack/", "./hack/invalid", "/hack", "invalid", "*/invalid/*", "**/invalid/**",
        "hack/**/broken.yaml", "hack/invalid/**/*.yaml", "bro*.yaml"}) {
    INFO(pattern);
    CHECK(project.crdgate({"check", ".", "--exclude", pattern}).ok());
    CHECK(project.crdgate({"check", project.path(), "--exclude", pattern}).ok());
  }
  for (const char* pattern : {"hac", "valid", "/invalid", "broken"}) {
    INFO(pattern);
    CHECK(project.crdgate({"check", ".", "--exclude", pattern}).status == 2);
  }
  project.write("policy.yaml", "exclude: [hack]");
  CHECK(project.crdgate({"check", "config", "hack/invalid/broken.yaml", "--policy", "policy.yaml"}).ok());
}

TEST_CASE("a baseline passes today's findings, and no new one") {
  const Project project;
  project.write("in/crd.yaml", untyped());
  project.write("in/[a] sample*.yaml", backup("nightly", "{copies: 0, 'a.b': 1}"));
  project.write("in/skipped.yaml", "spec: [");
  project.write("base.yaml", "kubeVersion: '1.29'");
  const Outcome emitted =
      project.crdgate({"check", "in", "--emit-policy", "--policy", "base.yaml", "--exclude", "skipped.yaml"});
  REQUIRE(emitted.ok());
  CHECK_THAT(emitted.out, has_text("kubeVersion: \"1.29\""));
  project.write("policy.yaml", emitted.out);
  const auto faults = [&] {
    return faults_in(project.crdgate({"check", "in", "--policy", "policy.yaml", "-o", "json"}));
  };
  CHECK(faults().empty());

  project.write("in/other.yaml", backup("weekly", "{copies: 0}"));
  project.write("in/crd.yaml", untyped() + "                zone: {}\n");
  CHECK(faults() == Lines{"sample-invalid .spec.copies", "type-missing .spec.zone"});
}

TEST_CASE("an exemption for a folder covers the files below it") {
  const Project project;
  project.write("a/b/crd.yaml", untyped());
  for (const auto& [folder, status] : {std::pair{"/a", 0}, {"/a/b/", 0}, {"/b", 1}}) {
    project.write("policy.yaml", fmt::format("exemptions: [{{rules: [type-missing], files: [{}]}}]", folder));
    CHECK(project.crdgate({"check", "a", "--policy", "policy.yaml"}).status == status);
  }
}

TEST_CASE("an exemption matches versions, files, and any index") {
  const Project project;
  const std::string crd = with(valid_crd, "{type: string}", "{type: array, items: {type: string}}") +
                          backup("a", "{storage: [a, 1, 2]}");
  const auto status_with = [&](std::string_view exemption) {
    return project
        .check(crd, {"--policy",
                     project.write("policy.yaml",
                                   fmt::format("exemptions: [{{rules: [sample-invalid], {}}}]", exemption))})
        .status;
  };
  CHECK(status_with("fields: ['.spec.storage[*]']") == 0);
  CHECK(status_with("fields: ['.spec.storage[1]']") == 1);
  CHECK(status_with("fields: ['.spec.storage[*].name']") == 1);
  CHECK(status_with("versions: [v1]") == 0);
  CHECK(status_with("files: [/other.yaml, /crd.yaml]") == 0);
  CHECK(status_with("files: [/crd]") == 1);
  CHECK(status_with("files: [/other.yaml, 'c*']") == 0);
  CHECK(status_with("versions: ['v1alpha*']") == 1);
}

TEST_CASE("a sample's metadata, undeclared nulls and near misses are reported") {
  const Project project;
  const auto faults_of = [&](std::string_view sample) {
    return faults_in(project.check(fmt::format("{}---\n{{{}}}", valid_crd, sample), {"-o", "json"}));
  };
  const std::string head = "apiVersion: example.com/v1, kind: Backup, ";
  CHECK(faults_of(head + "metadata: {generateName: a-, creationTimestamp: null}, spec: {storage: null}")
            .empty());
  CHECK(faults_of(head + "metadata: {name: My_Backup, namespace: a.b}") ==
        Lines{"sample-invalid .metadata.name", "sample-invalid .metadata.namespace"});
  CHECK(faults_of(head + "spec: {}") == Lines{"sample-invalid .metadata.name"});
  CHECK(faults_of(head + "metadata: {name: a, lables: {}}, spec: {zone: null}") ==
        Lines{"sample-field-dropped .metadata.lables", "sample-field-dropped .spec.zone"});
  CHECK(faults_of("apiVersion: exmaple.com/v1, kind: Backup") == Lines{"sample-type-misspelt .apiVersion"});
  CHECK(faults_of("apiVersion: example.com/v1, kind: backups") == Lines{"sample-type-misspelt .kind"});
  CHECK(faults_of("apiVersion: velero.io/v1, kind: Backup").empty());
}

TEST_CASE("a conversion Service that the files have only in another namespace is a warning") {
  const Project project;
  const std::string crd = valid_crd +
                          "  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1],\n"
                          "    clientConfig: {service: {namespace: a, name: hook}}}}\n";
  const auto faults_with = [&](std::string_view metadata) {
    return faults_in(project.check(
        fmt::format("{}---\n{{apiVersion: v1, kind: Service, metadata: {{{}}}}}", crd, metadata),
        {"-o", "json"}));
  };
  CHECK(faults_with("name: hook, namespace: b") == Lines{"conversion-service-missing spec.conversion"});
  CHECK_THAT(project.check(with(crd, "a, name: hook", "system, name: webhook-service")).out,
             has_text("[conversion-service-missing]"));
  for (const char* metadata : {"name: hook, namespace: a", "name: hook", "name: other, namespace: b"})
    CHECK(faults_with(metadata).empty());
}

TEST_CASE("below a folder, what plainly is no manifest is skipped, and a broken manifest is not") {
  const Project project;
  project.write("crd.yaml", valid_crd);
  project.write("editor/settings.json", "// With comments.\n{\"tabs\": 2,}");
  project.write("tests/output.json", "{\"a\": 1}\n{\"a\": ");
  CHECK(project.crdgate({"check", "."}).out == "No findings in 1 CRD.\n");
  CHECK(project.crdgate({"check", "crd.yaml", "tests/output.json"}).status == 2);
  for (const char* broken : {R"({"apiVersion": "v1", )", "kind: Backup\nspec: [", "a: 1\nspec:\n\tb: 1"}) {
    project.write("broken.json", broken);
    CHECK(project.crdgate({"check", "."}).status == 2);
  }
}

TEST_CASE("errors that gather in a folder are named, with the flag that leaves it out") {
  const Project project;
  const auto write_untyped = [&](std::string_view folder, int count) {
    for (int i = 0; i < count; ++i)
      project.write(fmt::format("{}/{}.yaml", folder, i),
                    with(untyped(), "example.com", fmt::format("g{}.example.com", i)));
  };
  project.write("config/crd.yaml", valid_crd);
  write_untyped("test/bad [crds]", 4);
  CHECK_THAT(project.crdgate({"check", "."}).out, !has_text("--exclude"));
  write_untyped("test/bad [crds]", 6);
  const std::string report = project.crdgate({"check", "."}).out;
  REQUIRE_THAT(report, has_text("6 of the 6 errors are in test/bad [crds] (6)"));
  const std::string flags(split(report.substr(report.find("--exclude")), '\n').front());
  CHECK(run({"sh", "-c", "\"$0\" check . " + flags, crdgate_program()}, {.folder = project.path()}).ok());
  // Leaving out every CRD would help nobody.
  CHECK_THAT(project.crdgate({"check", "test"}).out, !has_text("--exclude"));
}

TEST_CASE("a folder in which nearly all samples are right is not offered for exclusion") {
  const Project project;
  project.write("config/crd.yaml", crd_of_examples);
  const auto samples = [](std::string_view version, int count) {
    std::string text;
    for (int i = 0; i < count; ++i)
      text += fmt::format("---\n{{apiVersion: example.com/{}, kind: Widget, metadata: {{name: w{}}}}}\n",
                          version, i);
    return text;
  };
  project.write("examples/bad.yaml", samples("v9", 5));
  CHECK_THAT(project.crdgate({"check", "."}).out, has_text("--exclude"));
  project.write("examples/good.yaml", samples("v1", 50));
  CHECK_THAT(project.crdgate({"check", "."}).out, !has_text("--exclude"));
}

TEST_CASE("a file's name never starts a line that GitHub reads") {
  const Project project;
  project.write("::warning::a.yaml", "apiVersion: [");
  for (const char* command : {"check", "test"}) {
    CAPTURE(command);
    const Outcome outcome = project.crdgate({command, "-o", "github", "::warning::a.yaml"});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.out, has_text("::error file=%3A%3Awarning%3A%3Aa.yaml,"));
    CHECK_THAT(outcome.out + outcome.err, !has_text("::warning::"));
  }
}

TEST_CASE("a later release than crdgate knows is checked as the newest, with a note") {
  const Project project;
  const Outcome later = project.check(untyped(), {"--kube-version", "1.99"});
  CHECK(later.status == 1);
  CHECK_THAT(later.out, has_text("1.99 is newer than this crdgate knows"));
  CHECK(project.check(valid_crd, {"--policy", project.write("policy.yaml", "kubeVersion: '1.99'")}).ok());
  CHECK_THAT(project.check(untyped(), {"--kube-version", "1.37"}).out, !has_text("newer"));
}

}  // namespace
}  // namespace crdgate::test
