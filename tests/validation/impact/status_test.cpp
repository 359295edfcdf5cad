#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/updates.hpp"

namespace crdgate::test {
namespace {

std::string root_with_status(std::string_view status, std::string_view root_keywords = "") {
  return fmt::format(
      "{{type: object, {} properties: {{spec: {{type: integer}}, status: {{type: object, {}}}}}}}",
      root_keywords, status);
}

TEST_CASE("a loss under status is an error unless the field was called deprecated") {
  const auto& [before, severity] = GENERATE(table<std::string, std::string>(
      {{"properties: {snapshot: {type: string}}", "error"},
       {"properties: {snapshot: {type: string, description: 'Deprecated: use snapshots.'}}", "warning"},
       {"description: 'Deprecated: nothing writes it.', properties: {snapshot: {type: string}}",
        "warning"}}));
  Scenario scenario;
  scenario.update(Example::Part::root, root_with_status(before),
                  root_with_status("properties: {other: {type: string}}"));
  scenario.store.add("{status: {snapshot: s1}}");
  CHECK(upgrade_findings(scenario) == severity + " field-removed .status.snapshot at .status.snapshot");

  scenario.store.objects.clear();
  scenario.store.objects_reading = {ListStatus::Outcome::failed, "a cause", "A fix."};
  CHECK(upgrade_findings(scenario) == severity + " field-removed .status.snapshot");
}

TEST_CASE("switching the status subresource on is tried against the rules of the root") {
  const auto& [rule, expected] = GENERATE(table<std::string, std::string>(
      {{"has(self.status)", "error cel-input-changed . at ., "}, {"has(self.spec)", ""}}));
  const std::string schema =
      fmt::format("schema: {{openAPIV3Schema: {}}}",
                  root_with_status("", fmt::format("x-kubernetes-validations: [{{rule: {}}}],", rule)));
  Scenario scenario;
  scenario.update(Example::Part::version, schema, schema + "\nsubresources: {status: {}}");
  scenario.store.add("{spec: 1, status: {}}");
  CHECK(upgrade_findings(scenario) ==
        expected + "warning subresource-changed spec.versions[*].subresources.status");
}

TEST_CASE("a rule's harm lies where the rule stands, not at its fieldPath") {
  const std::string_view phase = "properties: {phase: {type: string}}";
  Scenario scenario;
  scenario.store.add("{spec: 9, status: {phase: Old}}");
  scenario.update(
      Example::Part::root, root_with_status(phase),
      root_with_status(
          phase,
          "x-kubernetes-validations: [{rule: '!has(self.spec) || self.spec < 5', fieldPath: .status.phase}],"));
  CHECK(upgrade_findings(scenario) == "error cel-rule-changed . at .status.phase");
  scenario.create(
      Example::Part::root,
      root_with_status(fmt::format(
          "{}, x-kubernetes-validations: [{{rule: '!has(self.phase) || size(self.phase) > 3'}}]", phase)));
  CHECK(upgrade_findings(scenario) == "warning cel-rule-changed .status at .status");
}

}  // namespace
}  // namespace crdgate::test
