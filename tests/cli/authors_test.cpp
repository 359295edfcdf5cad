#include "tests/cli/repository.hpp"

namespace crdgate::test {
namespace {

std::string with_storage(std::string_view keywords) {
  return with(valid_crd, "storage: {type: string}", fmt::format("storage: {{type: string, {}}}", keywords));
}

struct Comparison : Project {
  Outcome diff(const std::string& before, const std::string& after, Command flags = {}) const {
    write("old.yaml", before);
    write("new.yaml", after);
    flags.insert(flags.begin(), {"diff", "old.yaml", "new.yaml"});
    return crdgate(flags);
  }
};

TEST_CASE("only an author's check has examples") {
  const Comparison project;
  const auto first_finding = [&](Command flags) {
    flags.insert(flags.end(), {"-o", "json"});
    return parse_json(project.diff(valid_crd, without_storage(), flags).out)["findings"].items().front();
  };
  const Value of_author = first_finding({});
  CHECK(to_json(of_author["example"]["spec"]) == R"({"storage":"example"})");

  const Value on_objects =
      first_finding({"--objects", project.write("objects.yaml", backup("a", "{storage: s3}"))});
  CHECK(on_objects["example"].is_null());
  CHECK(on_objects["undecided"].is_null());
  CHECK(on_objects["fingerprint"] == of_author["fingerprint"]);
}

TEST_CASE("a dropped subresource fails an author's check, and only that") {
  const Comparison project;
  const std::string before =
      with(valid_crd, "      storage: true\n", "      storage: true\n      subresources: {status: {}}\n");
  CHECK(project.diff(before, valid_crd).status == 1);
  CHECK(project.diff(before, valid_crd, {"--objects", project.write("none.yaml", "[]")}).ok());
}

TEST_CASE("diff --emit-policy accepts the changes at hand and no later one, and idle lines are reported") {
  const Comparison project;
  const std::string shorter = with_storage("maxLength: 9");
  CHECK_THAT(project.diff(valid_crd, shorter).out, has_text("--emit-policy"));
  const Outcome emitted = project.diff(valid_crd, shorter, {"--emit-policy"});
  CHECK(emitted.ok());
  project.write("policy.yaml", emitted.out);

  for (const char* format : {"text", "markdown", "json", "sarif", "junit", "github"}) {
    const Outcome accepted = project.diff(valid_crd, shorter, {"--policy", "policy.yaml", "-o", format});
    CHECK(accepted.ok());
    CHECK_THAT(accepted.out,
               has_text("v1 .spec.storage: maxLength 9 is added") && !has_text("matched nothing"));
  }
  const Outcome later = project.diff(valid_crd, with_storage("maxLength: 8"), {"--policy", "policy.yaml"});
  CHECK(later.status == 1);
  CHECK_THAT(later.out, has_text("1 exemption in policy.yaml matched nothing here: line 3"));

  project.write("policy.yaml", with(emitted.out, "reason:", "expires: 2020-01-01, reason:"));
  const Outcome expired = project.diff(valid_crd, shorter, {"--policy", "policy.yaml"});
  CHECK(expired.status == 1);
  CHECK_THAT(expired.out, has_text("has expired: line 3 (ended on 2020-01-01)"));
}

TEST_CASE("an accepted change hides neither a further loss nor a default that its rule reads") {
  const auto with_field = [](std::string_view schema) { return with(valid_crd, "{type: string}", schema); };
  const auto ruled_with_default = [](int limit) {
    return fmt::format(
        R"({{type: object, x-kubernetes-validations: [{{rule: "!has(self.x) || self.x < self.limit"}}],
                          properties: {{x: {{type: integer}}, limit: {{type: integer, default: {}}}}}}})",
        limit);
  };
  const std::string only_x = "{type: object, properties: {x: {type: integer}}}";
  const std::string x_and_z = "{type: object, properties: {x: {type: integer}, z: {type: integer}}}";
  const Comparison project;
  for (const auto& [base, accepted, later] : std::vector<std::array<std::string, 3>>{
           {"{type: object, additionalProperties: {type: integer}}", x_and_z, only_x},
           {"{type: object, x-kubernetes-preserve-unknown-fields: true}", x_and_z, only_x},
           {only_x, ruled_with_default(1000), ruled_with_default(1)}}) {
    INFO(base);
    project.write("policy.yaml", project.diff(with_field(base), with_field(accepted), {"--emit-policy"}).out);
    CHECK(project.diff(with_field(base), with_field(accepted), {"--policy", "policy.yaml"}).ok());
    CHECK(project.diff(with_field(base), with_field(later), {"--policy", "policy.yaml"}).status == 1);
  }
}

TEST_CASE("with --released, a deprecation counts only once it was released") {
  const auto with_beta = [](std::string_view keys) {
    return fmt::format(
        "{}    - {{name: v1beta1, storage: false, {}, schema: {{openAPIV3Schema: {{type: object}}}}}}\n",
        valid_crd, keys);
  };
  const Repository repository;
  for (const auto& [keys, tag] :
       {std::pair{"served: true", "silent"}, {"served: true, deprecated: true", "warned"}}) {
    repository.write("backup.yaml", with_beta(keys));
    repository.commit();
    repository.git({"tag", tag});
  }
  repository.write("backup.yaml", with_beta("served: false"));
  CHECK(repository.crdgate({"diff", "--base", "HEAD", "--released", "warned", "."}).ok());
  const Outcome outcome = repository.crdgate({"diff", "--base", "HEAD", "--released", "silent", "."});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out, has_text("silent had not deprecated it"));
}

TEST_CASE("one change of a shared type is one entry, and the summary counts the CRDs that have errors") {
  const auto three_crds = [](const std::string& changed) {
    const auto renamed = [](const std::string& crd, std::string_view plural, std::string_view kind) {
      return "---\n" + with(with(crd, "backups", plural), "Backup", kind);
    };
    return changed + renamed(changed, "copies", "Copy") + renamed(valid_crd, "plans", "Plan");
  };
  const Comparison project;
  const std::string before = three_crds(valid_crd);
  const std::string after = three_crds(with_storage("maxLength: 9"));
  CHECK_THAT(
      project.diff(before, after).out,
      has_text("in: backups.example.com v1 .spec.storage\n      in: copies.example.com v1 .spec.storage\n") &&
          has_text("1 error at 2 places in 2 of 3 CRDs."));
  CHECK_THAT(project.diff(before, after, {"-o", "markdown"}).out, has_text("**1. ") && !has_text("**2. "));
  CHECK(faults_in(project.diff(before, after, {"-o", "json"})).size() == 2);
}

TEST_CASE("a changed CEL rule shows both texts from where they differ") {
  const auto ruled_by = [](std::string_view last) {
    std::string rule;
    for (int i = 0; i < 60; ++i) rule += fmt::format("self != 'name{}' && ", i);
    return with_storage(
        fmt::format(R"(maxLength: 9, x-kubernetes-validations: [{{rule: "{}self != '{}'"}}])", rule, last));
  };
  for (const char* format : {"text", "markdown"}) {
    CHECK_THAT(Comparison().diff(ruled_by("former"), ruled_by("latter"), {"-o", format}).out,
               has_text("self != 'former'\n") && has_text("self != 'latter'\n"));
  }
}

TEST_CASE("with --released, only a change that breaks the release is an error") {
  const Repository repository;
  const std::string fresh = "                fresh: {type: string}\n";
  const std::string plans = with(with(valid_crd, "backups", "plans"), "Backup", "Plan");
  repository.write("crds/backup.yaml", with_storage("maxLength: 10"));
  repository.commit();
  repository.git({"tag", "v1"});
  repository.write("crds/backup.yaml", with_storage("maxLength: 30") + fresh);
  repository.write("crds/plan.yaml", plans);
  repository.commit();
  const auto diff = [&](const std::string& crd, const char* release = "v1") {
    repository.write("crds/backup.yaml", crd);
    return repository.crdgate({"diff", "--base", "HEAD", "--released", release, "crds"});
  };

  const Outcome unreleased = diff(with_storage("maxLength: 10"));
  CHECK(unreleased.ok());
  CHECK_THAT(unreleased.out, has_text("this breaks nothing of v1"));
  CHECK(diff(with_storage("maxLength: 9") + fresh).status == 1);
  // The release's objects lack the field, although it is new since.
  CHECK(diff(with_storage("maxLength: 30") + fresh + "              required: [fresh]\n").status == 1);
  CHECK(diff(with_storage("maxLength: 10"), "v0").status == 2);

  std::filesystem::remove(repository / "crds/plan.yaml");
  CHECK(diff(with_storage("maxLength: 30") + fresh).ok());
  repository.write("crds/plan.yaml", plans);
  CHECK(diff("").status == 1);
}

}  // namespace
}  // namespace crdgate::test
