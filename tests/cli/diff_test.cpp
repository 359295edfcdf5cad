#include "tests/cli/project.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("diff checks a risky change against the objects, and without objects reports an error") {
  const Project project;
  project.write("old.yaml", valid_crd);
  project.write("new.yaml", without_storage());
  project.write("unharmed.yaml", backup("idle", "{copies: 1}") +
                                     with(backup("other", "{storage: s3}"), "example.com", "example.org"));
  project.write("harmed.yaml", backup("nightly", "{storage: s3}"));
  project.write("broken.yaml", "a: [");
  const auto diff = [&](Command more) {
    more.insert(more.begin(), {"diff", "old.yaml", "new.yaml"});
    return project.crdgate(more);
  };
  CHECK(project.crdgate({"diff", "old.yaml", "-"}, valid_crd).out == "No findings in 1 CRD.\n");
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
  CHECK_THAT(excused.out, has_text("allowed by an exemption: moved to v2"));
}

TEST_CASE("diff pairs CRDs by name, and treats the rest as creates and deletions") {
  const Project project;
  const std::string copies = with(with(valid_crd, "backups", "copies"), "Backup", "Copy");
  project.write("old/all.yaml", valid_crd + "---\n" + copies);
  project.write("new/z.yaml", valid_crd);
  project.write("new/a.yaml", with(untyped(), "example.com", "example.org"));
  project.write("none.yaml", "[]");
  const Outcome outcome = project.crdgate({"diff", "old", "new"});
  CHECK_THAT(outcome.out, has_text("in: backups.example.org v1 .spec.storage"));
  CHECK_THAT(outcome.out, has_text("in: copies.example.com"));
  CHECK(project.crdgate({"diff", "old", "new", "--objects", "none.yaml"}).out.find("copies") ==
        std::string::npos);

  project.write("new/copies.yaml", copies + "  broken: [");
  CHECK(project.crdgate({"diff", "old", "new"}).out.find("copies") == std::string::npos);
  CHECK_THAT(project.crdgate({"diff", "old", "-"}, valid_crd + "---\n" + untyped()).out,
             has_text("defined differently at <stdin>:1:1"));
  CHECK_THAT(project.crdgate({"diff", "-", "-"}, valid_crd).err, has_text("only once"));
}

}  // namespace
}  // namespace crdgate::test
