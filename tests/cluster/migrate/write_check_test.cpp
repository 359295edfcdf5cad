#include "cluster/migrate/write_check.hpp"

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/widgets.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

Crd moved_crd(std::string_view strategy) {
  return read_crd(yaml(fmt::format(R"(apiVersion: apiextensions.k8s.io/v1
spec:
  conversion: {{strategy: {}}}
  versions:
    - name: v1
      storage: true
      schema: {{openAPIV3Schema: {{properties: {{both: {{}}, newer: {{default: 3}}}}}}}}
    - name: v1beta1
      schema: {{openAPIV3Schema: {{properties: {{both: {{}}, older: {{default: 7}}}}}}}}
)",
                                   strategy)));
}

TEST_CASE("with no converter, one answer shows what a write takes from every version") {
  const Crd crd = moved_crd("None");
  const Version& v1 = crd.versions[0];
  const Version& v1beta1 = crd.versions[1];
  const auto loss = [&](std::string_view at_v1, std::string_view at_v1beta1, const Version& through,
                        std::string_view answer) {
    return WriteCheck(crd, {{&v1, yaml(at_v1)}, {&v1beta1, yaml(at_v1beta1)}})
        .damage(through, yaml(answer))
        .loss;
  };
  CHECK(loss("{both: 1}", "{both: 1, older: 7}", v1, "{both: 1, newer: 3}").empty());
  CHECK(loss("{both: 1}", "{both: 1, older: 8}", v1, "{both: 1, newer: 3}") ==
        "lose .older, as v1beta1 shows it");
  CHECK(loss("{both: 1, newer: 3}", "{both: 1}", v1beta1, "{both: 1}").empty());
  CHECK(loss("{both: 1, newer: 4}", "{both: 1}", v1beta1, "{both: 1}") == "change .newer");
}

TEST_CASE("a round trip may change an annotation, but not drop one") {
  const Crd crd = moved_crd("Webhook");
  const Version& v1beta1 = crd.versions[1];
  const Value noted = yaml("metadata: {annotations: {note: a}}");
  const WriteCheck check(crd, {{crd.storage_version(), noted}, {&v1beta1, noted}});
  const Value changed = yaml("metadata: {annotations: {note: b}}");
  CHECK_FALSE(check.damage_by_round_trip(v1beta1, changed).is_any());
  CHECK(check.damage_by_round_trip(v1beta1, yaml("metadata: {annotations: {}}")).is_any());
  CHECK(check.damage(v1beta1, changed).is_any());
}

TEST_CASE("only a default that a read lacks and a write adds shows where an object is stored") {
  const Crd crd = moved_crd("Webhook");
  const auto is_at_former = [&](std::string_view read, std::string_view answer) {
    return WriteCheck(crd, {{crd.storage_version(), yaml(read)}}).is_stored_at_former_version(yaml(answer));
  };
  CHECK(is_at_former("{both: 1}", "{both: 1, newer: 3}"));
  CHECK_FALSE(is_at_former("{newer: 3}", "{newer: 3}"));
  CHECK_FALSE(is_at_former("{newer: 3}", "{both: 1, newer: 3}"));
  CHECK_FALSE(is_at_former("{both: 1}", "{both: 1}"));
}

TEST_CASE("a repair puts back what was lost, and touches nothing else") {
  const Value before =
      yaml("{metadata: {generation: 1, labels: {a/b~: x}}, spec: {same: 1, gone: null, list: [1, 2]}}");
  const Value after = yaml("{metadata: {generation: 2, labels: {}}, spec: {same: 1, added: 1, list: [1]}}");
  CHECK(to_json(repair_patch(before, after)) == to_json(yaml(R"(
    - {op: add, path: /metadata/labels/a~1b~0, value: x}
    - {op: add, path: /spec/gone, value: null}
    - {op: add, path: /spec/list, value: [1, 2]})")));
}

}  // namespace
}  // namespace crdgate::test
