#include <fmt/format.h>

#include "tests/apiserver/control_plane.hpp"
#include "tests/support/catch.hpp"

namespace crdgate::test {
namespace {

constexpr std::string_view volume_crd = R"-(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: volumes.check.example.com}
spec:
  group: check.example.com
  scope: Namespaced
  names: {plural: volumes, kind: Volume}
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
              x-kubernetes-validations:
                - rule: "!has(oldSelf.node) || has(self.node)"
                - rule: "!has(oldSelf.tier) || has(self.tier)"
              properties:
                size: {type: integer, maximum: 9, x-kubernetes-validations: [{rule: self >= oldSelf}]}
                node: {type: string}
                tier: {type: string}
)-";

std::string volume(std::string_view metadata, std::string_view spec) {
  return fmt::format("{{apiVersion: check.example.com/v1, kind: Volume, metadata: {{{}}}, spec: {{{}}}}}",
                     metadata, spec)
      .insert(0, "---\n");
}

TEST_CASE("check --cluster says what the API server says of an apply") {
  ControlPlane& plane = control_plane();
  if (!plane.release().has(Feature::cel_rules)) return;
  plane.create(volume_crd);
  REQUIRE(
      plane.kubectl({"apply", "--server-side", "-f", "-"}, volume("name: a", "size: 5, tier: fast")).ok());
  // As a controller would.
  REQUIRE(
      plane
          .kubectl({"patch", "volumes.check.example.com", "a", "--type=merge", R"(-p={"spec":{"node":"n"}})"})
          .ok());
  const auto check = [](const std::string& manifest, const std::string& kubeconfig) {
    return run({crdgate_program(), "check", "-", "--cluster", "--kubeconfig", kubeconfig},
               {.input = manifest});
  };

  const std::pair<std::string, bool> cases[] = {{volume("name: a", "size: 6, tier: fast"), true},
                                                {volume("name: a", "size: 4, tier: fast"), false},
                                                {volume("name: a", "size: 5"), false},
                                                {volume("name: a, namespace: kube-system", "size: 4"), true},
                                                {volume("name: b", "size: 4"), true},
                                                {volume("name: b", "size: 10"), false}};
  for (const auto& [manifest, is_accepted] : cases) {
    const Outcome outcome = check(manifest, plane.kubeconfig());
    CAPTURE(manifest, outcome.out, outcome.err);
    CHECK(plane.kubectl({"apply", "--server-side", "--dry-run=server", "-f", "-"}, manifest).ok() ==
          is_accepted);
    CHECK(outcome.status == (is_accepted ? 0 : 1));
  }

  REQUIRE(plane.kubectl({"create", "--save-config", "-f", "-"}, volume("name: saved", "size: 5, tier: fast"))
              .ok());
  CHECK_FALSE(plane.kubectl({"apply", "--dry-run=server", "-f", "-"}, volume("name: saved", "size: 5")).ok());
  CHECK(check(volume("name: saved", "size: 5"), plane.kubeconfig()).status == 1);

  const std::string mixed = cases[0].first + "\n" + cases[4].first +
                            "\n---\n{apiVersion: check.example.com/v1, kind: Disk, metadata: {name: a}}";
  CHECK_THAT(check(mixed, plane.kubeconfig()).out,
             has_text("2 resources (1 update)") && has_text("Disk.check.example.com (1)"));
  const std::string without_objects = plane.kubeconfig_for(
      "check-reads-crds",
      "[{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list]}]");
  CHECK(check(cases[0].first, without_objects).status == 2);
}

}  // namespace
}  // namespace crdgate::test
