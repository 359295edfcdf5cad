#include "tests/cli/project.hpp"

namespace crdgate::test {
namespace {

/// Resources, and another project's CRD, which has a fault.
struct GitOpsProject : Project {
  GitOpsProject() {
    write("vendor/crd.yaml", with(valid_crd, "minimum: 1", "minimum: 1, maxlength: 1"));
    write("apps/backups.yaml", backup("good", "{copies: 1}"));
    write("apps/others.yaml", R"({apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}
---
{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}
---
{apiVersion: certs.example.org/v1, kind: Issuer, metadata: {name: a}}
---
{apiVersion: certs.example.org/v1, kind: Issuer, metadata: {name: b}}
)");
  }
};

TEST_CASE("check --crds holds resources to CRDs that it does not judge") {
  const GitOpsProject project;
  CHECK(project.crdgate({"check", "."}).status == 1);
  for (const char* path : {"apps", "."}) {
    const Outcome outcome = project.crdgate({"check", path, "--crds", "vendor"});
    CHECK(outcome.ok());
    CHECK_THAT(outcome.out, has_text("No findings in 1 resource."));
  }
  project.write("apps/more.yaml", backup("bad", "{copies: 0, storge: a}"));
  const Outcome outcome = project.crdgate({"check", "apps", "--crds", "vendor", "-o", "json"});
  CHECK(outcome.status == 1);
  CHECK(faults_in(outcome) == Lines{"sample-invalid .spec.copies", "sample-field-dropped .spec.storge"});
}

TEST_CASE("check counts the resources, and names the custom kinds that had no CRD") {
  const GitOpsProject project;
  CHECK(
      to_json(parse_json(
          project.crdgate({"check", "apps", "--crds", "vendor", "-o", "json"}).out)["resources"]) ==
      R"({"checked":1,"updates":0,"withoutCrd":[{"count":2,"group":"certs.example.org","kind":"Issuer"}]})");
  const Outcome bare = project.crdgate({"check", "apps"});
  CHECK(bare.status == 2);
  CHECK_THAT(bare.out + bare.err,
             has_text("Issuer.certs.example.org (2), Backup.example.com (1)") && has_text("--crds"));
}

TEST_CASE("check skips no broken resource in silence, and tells of differing CRDs") {
  const GitOpsProject project;
  const auto report = [&](std::string_view from, std::string_view to) {
    project.write("apps/more.yaml", with(backup("more", "{copies: 1}"), from, to));
    const Outcome outcome = project.crdgate({"check", "apps", "--crds", "vendor"});
    return outcome.out + outcome.err;
  };
  CHECK_THAT(report("kind:", "Kind:"), has_text("has no kind"));
  CHECK_THAT(report("apiVersion:", "apiversion:"), has_text("Backup with no group"));
  CHECK_THAT(report("example.com/v1", "v1"), has_text("Backup with no group"));
  CHECK_THAT(report("example.com/v1\nkind: Backup", "v1\nkind: Secret"),
             !has_text("no group") && !has_text("differing"));
  project.write("vendor/older.yaml", without_storage());
  CHECK_THAT(report("more", "other"), has_text("differing copies of backups.example.com"));
}

TEST_CASE("a CRD among the inputs is judged, and takes the place of one in --crds") {
  const GitOpsProject project;
  project.write("apps/crd.yaml", with(untyped(), "minimum: 1", "minimum: 2"));
  const Lines faults = faults_in(project.crdgate({"check", "apps", "--crds", "vendor", "-o", "json"}));
  CHECK(faults.size() == 2);
  CHECK(faults.contains("sample-invalid .spec.copies"));
}

TEST_CASE("check --crds does not pass when it has checked nothing") {
  const GitOpsProject project;
  CHECK(project.crdgate({"check", "apps/others.yaml", "--crds", "vendor"}).status == 2);
  CHECK(project.crdgate({"check", "apps", "--crds", "apps"}).status == 2);
  CHECK(project.crdgate({"check", "apps", "--crds", "vendor", "--crds", "absent"}).status == 2);
  CHECK(project.crdgate({"check", "apps/others.yaml", "--crds", "vendor", "--allow-empty"}).ok());
}

}  // namespace
}  // namespace crdgate::test
