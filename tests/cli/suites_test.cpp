#include <vector>

#include "tests/cli/project.hpp"

namespace crdgate::test {
namespace {

/// Its `bucket` and `status.completed` have transition rules, and `copies` has a default and a maximum.
std::string example_crd() {
  return content_of(CRDGATE_SOURCE_DIR "/examples/backups/crd.yaml");
}

std::string suite_with(std::string_view list, std::string_view tests) {
  return fmt::format("crdName: backups.example.com\ntests:\n  {}: [{}]\n", list, tests);
}

const std::string passing_suite = suite_with("onCreate", "{initial: {spec: {bucket: a}}}");

/// "result: message" for each test in a JSON report.
std::vector<std::string> results_in(const Outcome& outcome) {
  const Value report = parse_json(outcome.out);
  std::vector<std::string> results;
  for (const Value& test : report["tests"].items())
    results.push_back(fmt::format("{}: {}", test["result"].text(), test["message"].text()));
  return results;
}

struct SuiteProject : Project {
  SuiteProject() { write("crd.yaml", example_crd()); }

  Outcome test(const std::string& suite, Command flags = {}) const {
    write("suite.yaml", suite);
    flags.insert(flags.begin(), {"test", "suite.yaml"});
    return crdgate(flags);
  }

  std::string result_of(std::string_view list, std::string_view one, const char* release = "1.34") const {
    const Outcome outcome = test(suite_with(list, one), {"-o", "json", "--kube-version", release});
    const std::string result = results_in(outcome).at(0);
    CHECK(outcome.status == (result.starts_with("passed") ? 0 : result.starts_with("failed") ? 1 : 2));
    return result;
  }
};

TEST_CASE("the example suite passes, and covers its CRD's rules") {
  const Outcome outcome =
      run({crdgate_program(), "test", "examples/backups", "--coverage"}, {.folder = CRDGATE_SOURCE_DIR});
  CHECK(outcome.ok());
  CHECK_THAT(outcome.out,
             has_text("6 tests passed") && has_text("seen 2 refuse and 2 pass") && !has_text("warning"));
}

TEST_CASE("a create is held to what its test expects") {
  const SuiteProject project;
  const auto result = [&](std::string_view spec, std::string_view expectation) {
    return project.result_of("onCreate", fmt::format("{{initial: {{spec: {}}}, {}}}", spec, expectation));
  };
  CHECK(result("{bucket: a}", "") == "passed: ");
  CHECK_THAT(result("{}", ""),
             has_text("failed: expected: the create is accepted") && has_text("spec.bucket: Required value"));
  CHECK(result("{}", "expectedError: 'spec.bucket: Required value'") == "passed: ");
  CHECK_THAT(result("{}", "expectedError: Forbidden"), has_text("failed: ") && has_text("Required value"));
  CHECK_THAT(result("{bucket: a}", "expectedError: bucket"),
             has_text("failed: ") && has_text("but: it is accepted"));
  CHECK(result("{bucket: a}", "expected: {spec: {bucket: a, copies: 1}}") == "passed: ");
  CHECK_THAT(
      result("{bucket: a}", "expected: {spec: {bucket: b}}"),
      has_text("failed: ") && has_text("- .spec.bucket: \"b\"\n+ .spec.bucket: \"a\"\n+ .spec.copies: 1"));
  CHECK_THAT(result("{bucket: a}", "expected: {metadata: {labels: {a: b}}, spec: {bucket: a, copies: 1}}"),
             has_text("failed: "));
}

TEST_CASE("an update and its status write are held to their own expectations") {
  const SuiteProject project;
  const auto result = [&](std::string_view bucket, int completed, std::string_view expectation) {
    return project.result_of("onUpdate",
                             fmt::format("{{initial: {{spec: {{bucket: a}}, status: {{completed: 2}}}}, "
                                         "updated: {{spec: {{bucket: {}}}, status: {{completed: {}}}}}, {}}}",
                                         bucket, completed, expectation));
  };
  CHECK(result("a", 3, "expected: {spec: {bucket: a, copies: 1}, status: {completed: 3}}") == "passed: ");
  CHECK(result("b", 3, "expectedError: cannot be changed") == "passed: ");
  CHECK(result("a", 1, "expectedStatusError: cannot go down") == "passed: ");
  CHECK_THAT(result("a", 1, ""), has_text("failed: expected: the status write is accepted"));
  CHECK_THAT(result("a", 1, "expectedError: cannot go down"),
             has_text("failed: expected: the update is refused"));
  CHECK_THAT(result("b", 1, "expectedStatusError: cannot"),
             has_text("failed: expected: the update is accepted"));
  CHECK_THAT(
      project.result_of("onUpdate", "{initial: {spec: {}}, updated: {spec: {}}, expectedError: Required}"),
      has_text("failed: expected: the create of initial is accepted"));
  CHECK_THAT(
      project.result_of(
          "onUpdate", "{initial: {spec: {bucket: a}}, updated: {spec: {bucket: a}}, expectedStatusError: x}"),
      has_text("unchecked: expectedStatusError needs a status"));
}

TEST_CASE("initialCRDPatches store an object that only ratcheting lets live") {
  const SuiteProject project;
  const auto test = [](std::string_view keyword, int copies) {
    return fmt::format(
        "{{initialCRDPatches: [{{op: remove, path: /spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/copies/{}}}], "
        "initial: {{spec: {{bucket: a, copies: 50}}}}, updated: {{spec: {{bucket: a, copies: {}}}}}}}",
        keyword, copies);
  };
  CHECK(project.result_of("onUpdate", test("maximum", 50), "1.30") == "passed: ");
  CHECK_THAT(project.result_of("onUpdate", test("maximum", 50), "1.29"), has_text("failed: "));
  CHECK_THAT(project.result_of("onUpdate", test("maximum", 49)),
             has_text("failed: expected: the update is accepted"));
  CHECK_THAT(project.result_of("onUpdate", test("maximun", 50)),
             has_text("unchecked: the patch does not apply"));
  CHECK_THAT(project.result_of("onUpdate", test("type", 50)),
             has_text("unchecked: with initialCRDPatches, Kubernetes 1.34 refuses"));
}

TEST_CASE("a suite in OpenShift's own style runs as users save it, and check leaves it alone") {
  const std::string suite = R"(apiVersion: apiextensions.k8s.io/v1 # for controller-gen
name: Backup
crdName: backups.example.com
featureGates: [Backups]
tests:
  onCreate:
    - name: first
      initial: &object |
        apiVersion: example.com/v1
        kind: Backup
        spec: {bucket: a, copies: 2}
      expected: *object
    - name: second
      initial: &object |
        apiVersion: example.com/v1
        kind: Backup
        spec: {bucket: b, copies: 3}
      expected: *object
)";
  const SuiteProject project;
  for (const std::string& saved :
       {suite, "\xEF\xBB\xBF" + with(suite, "\n", "\r\n"), "---\n# none\n---\n" + suite}) {
    CHECK(results_in(project.test(saved, {"-o", "json"})) == std::vector<std::string>(2, "passed: "));
    CHECK(project.crdgate({"check", "."}).out == "No findings in 1 CRD.\n");
  }
}

TEST_CASE("each release runs every test, in its own words") {
  const SuiteProject project;
  const std::string suite = suite_with(
      "onCreate",
      fmt::format("{{initial: {{spec: {{bucket: {}}}}}, expectedError: may not be longer than 63}}",
                  std::string(64, 'a')));
  const Outcome both = project.test(suite, {"--kube-version", "1.31", "--kube-version", "1.32"});
  CHECK(both.status == 1);
  CHECK_THAT(both.out, has_text("1 of 1 passed, with crd.yaml on 1.31") &&
                           has_text("0 of 1 passed, with crd.yaml on 1.32"));
  CHECK_THAT(project.test(suite).out, has_text("it passes with --kube-version 1.31"));
}

TEST_CASE("a mistake in a suite is status 2, and is named") {
  const SuiteProject project;
  const std::pair<std::string, std::string> cases[] = {
      {with(passing_suite, "onCreate", "oncreate"), R"(did you mean "onCreate"?)"},
      {with(passing_suite, "tests", "test"), R"(did you mean "tests"?)"},
      {with(passing_suite, "crdName", "crdname"), R"(did you mean "crdName"?)"},
      {with(passing_suite, "  onCreate", "onCreate"), "must stand under tests"},
      {with(passing_suite, "{initial", "{expectedErorr: a, initial"), R"(did you mean "expectedError"?)"},
      {with(passing_suite, "{initial", "{updated: {}, initial"), "only for a test under onUpdate"},
      {with(passing_suite, "onCreate", "onUpdate"), "no updated object"},
      {with(passing_suite, "backups.", "backup."), R"(no CRD named "backup.example.com")"},
      {with(passing_suite, "{spec", "{kind: Restore, spec"), R"(kind is "Restore")"},
      {"version: v2\n" + passing_suite, R"(no version "v2")"},
      {suite_with("onCreate", "{initial: 'a: ['}"), "of initial cannot be read"},
      {suite_with("onCreate", ""), "the suite has no tests"},
      {passing_suite + "  onCreate: [{initial: {spec: {bucket: b}}}]", "onCreate is repeated"},
      {passing_suite + with(passing_suite, "bucket: a", "bucket: b"), "tests is repeated"},
      {with(passing_suite, "{initial", "{expectedError: ~, initial"), "expectedError is empty"},
      {with(with(passing_suite, "crdName", "CrdName"), "tests", "Tests"), R"(did you mean "tests"?)"},
      {"- " + with(passing_suite, "\n", "\n  "), "must be a mapping"},
      {"", "it is empty"}};
  for (const auto& [suite, cause] : cases) {
    CAPTURE(suite);
    const Outcome outcome = project.test(suite);
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.out + outcome.err, has_text(cause));
    CHECK(project.crdgate({"test", "."}).status == 2);
  }
}

TEST_CASE("no test passes against a CRD that the release refuses") {
  const SuiteProject project;
  project.write("crd.yaml", with(example_crd(), "self == oldSelf", "self == oldself"));
  CHECK_THAT(project.result_of("onCreate", "{initial: {spec: {}}, expectedError: Required}"),
             has_text("unchecked: Kubernetes 1.34 refuses the CRD"));
}

TEST_CASE("a field that is pruned in silence gets a warning") {
  const SuiteProject project;
  const Outcome outcome = project.test(with(passing_suite, "bucket: a", "bucket: a, pasued: true"));
  CHECK(outcome.ok());
  CHECK_THAT(outcome.out, has_text("suite.yaml:3:43: warning: the CRD does not declare .spec.pasued"));
  CHECK_THAT(project.test(suite_with("onCreate", "{initial: 'spec: {bucket: a, bucket: b}'}")).out,
             has_text("in line 1 of initial"));
  const std::string one = "{initial: {spec: {bucket: a, pasued: true}}}";
  CHECK_THAT(project.test(suite_with("onCreate", one + ", " + one)).out,
             has_text("dropped (here and in 1 later place)"));
}

TEST_CASE("a suite's CRD is the nearest one, or the one in --crds") {
  const Project project;
  project.write("api/tests/backups/suite.yaml", passing_suite);
  project.write("old/releases/crd.yaml", with(example_crd(), "required: [bucket]", "required: [paused]"));
  project.write("api/crds/crd.yaml", example_crd());
  project.write("other/crd.yaml", with(example_crd(), "backups", "copies"));
  CHECK_THAT(project.crdgate({"test", "."}).out, has_text("1 of 1 passed, with api/crds/crd.yaml"));
  CHECK(project.crdgate({"test", "api", "--crds", "old"}).status == 1);
  CHECK(project.crdgate({"test", "api", "--crds", "other"}).status == 2);
  // Every copy that differs is tested.
  CHECK(results_in(project.crdgate({"test", "api", "--crds", ".", "-o", "json"})).size() == 2);
  CHECK(project.crdgate({"test", "old"}).status == 2);
  CHECK(project.crdgate({"test", "old", "--allow-empty"}).ok());
  project.write("config/crd/bases/crd.yaml", example_crd());
  CHECK_THAT(project.crdgate({"test", "api"}).out, has_text("with config/crd/bases/crd.yaml"));
  project.write("api/tests/backups/crd.yaml", example_crd());
  CHECK_THAT(project.crdgate({"test", "api"}).out, has_text("with api/tests/backups/crd.yaml"));
}

TEST_CASE("coverage lists the rules that were not seen to refuse, or to pass") {
  const Outcome outcome = SuiteProject().test(
      suite_with("onUpdate",
                 "{initial: {spec: {bucket: a}}, updated: {spec: {bucket: b}}, expectedError: changed}"),
      {"--coverage", "-o", "json"});
  const Value coverage = parse_json(outcome.out)["coverage"];
  const auto fields = [&](std::string_view list) {
    Lines found;
    for (const Value& rule : coverage[list].items()) found.emplace(rule["field"].text());
    return found;
  };
  CHECK(outcome.ok());
  CHECK(fields("neverRefused") == Lines{".status.completed"});
  CHECK(fields("neverPassed") == Lines{".spec.bucket", ".status.completed"});
}

TEST_CASE("the GitHub Action runs the suites that it finds, with the flags that apply") {
  const SuiteProject project;
  const TempFolder runner;
  const auto act = [&](const std::string& flags, const std::string& suites = "") {
    return run({CRDGATE_SOURCE_DIR "/scripts/github-action"},
               {.env = {{"INPUT_PATHS", "."},
                        {"INPUT_FLAGS", flags},
                        {"INPUT_SUITES", suites},
                        {"INPUT_PROGRAM", crdgate_program()},
                        {"GITHUB_STEP_SUMMARY", runner.write("summary", "")}},
                .folder = project.path()});
  };
  CHECK(act("").ok());
  CHECK(act("", "crd.yaml").status == 2);
  project.write("drafts/suite.yaml", with(passing_suite, "bucket: a", ""));
  const Outcome failed = act("--kube-version\n1.30\n--show-info");
  CHECK(failed.status == 1);
  CHECK_THAT(failed.out, has_text("::error file=./drafts/suite.yaml,line=3"));
  CHECK_THAT(content_of(runner / "summary"), has_text("0 of 1 passed, with crd.yaml on 1.30"));
  CHECK(act("--exclude=drafts").ok());
}

}  // namespace
}  // namespace crdgate::test
