#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate::test {
namespace {

Lines conventions_in(Example::Part part, std::string_view fragment,
                     AnalysisOptions::Origin origin = AnalysisOptions::Origin::manifest) {
  Scenario scenario;
  scenario.options.origin = origin;
  scenario.options.wants_info = true;
  scenario.create(part, fragment);
  Lines found;
  for (const Finding& finding : scenario.verdict().findings) {
    if (std::ranges::count(convention_rules.rules, finding.rule) > 0)
      found.push_back(fmt::format("{} {}", finding.rule->id, finding.field));
  }
  return found;
}

Lines conventions_in_field(std::string_view schema) {
  return conventions_in(Example::Part::field, schema);
}

TEST_CASE("a lenient format is advice until something else constrains the field") {
  for (const char* format : {"duration", "uri", "email", "ipv4"}) {
    INFO(format);
    CHECK(conventions_in_field(fmt::format("{{type: string, format: {}}}", format)) ==
          Lines{"format-lenient .spec"});
    CHECK(conventions_in_field(fmt::format("{{type: string, format: {}, pattern: '^a'}}", format)).empty());
  }
  CHECK(conventions_in_field("{type: string, format: date-time}").empty());
  CHECK(conventions_in_field("{type: integer, format: uint8, minimum: 0, maximum: 256}") ==
        Lines{"format-lenient .spec"});
  CHECK(conventions_in_field("{type: integer, format: uint64, minimum: 0}").empty());
  CHECK(conventions_in_field("{type: integer, format: int32}").empty());
}

TEST_CASE("what the API server does not store is advice for a manifest, and not for an export") {
  CHECK(conventions_in_field("{type: string, description: ''}") == Lines{"value-not-stored .spec"});
  CHECK(conventions_in(Example::Part::version, "{deprecated: false}") ==
        Lines{"value-not-stored spec.versions[*].deprecated"});
  CHECK(conventions_in(Example::Part::crd, "{status: {storedVersions: []}}") ==
        Lines{"value-not-stored status"});
  CHECK(conventions_in(Example::Part::crd, "{metadata: {uid: a}, status: {storedVersions: [v1]}}").empty());
  CHECK(conventions_in(Example::Part::crd, "{status: {storedVersions: [v1]}}",
                       AnalysisOptions::Origin::api_server)
            .empty());
}

TEST_CASE("an optional spec is no surprise if it has a default") {
  const auto root_with = [](std::string_view more) {
    return conventions_in(
        Example::Part::root,
        fmt::format(
            "{{type: object, properties: {{spec: {{type: object, required: [a], properties: {{a: {{type: string}}}}, {}}}}}}}",
            more));
  };
  CHECK(root_with("") == Lines{"spec-optional .spec"});
  CHECK(root_with("default: {a: b}").empty());
}

TEST_CASE("a list is taken for conditions by its name and by its items") {
  const auto with_list = [](std::string_view name, std::string_view second_field) {
    return conventions_in_field(fmt::format(
        "{{type: object, properties: {{{}: {{type: array, items: {{type: object, properties: {{type: {{type: string}}, {}: {{type: string}}}}}}}}}}}}",
        name, second_field));
  };
  CHECK(with_list("nodeConditions", "status") == Lines{"conditions-unkeyed .spec.nodeConditions"});
  CHECK(with_list("conditions", "expression").empty());
  CHECK(with_list("history", "status").empty());
}

TEST_CASE("a marker is found at the start of a description's line, and not in its prose") {
  CHECK(conventions_in_field(R"({type: string, description: "A.\n+ kubebuilder:validation:Optional"})") ==
        Lines{"marker-in-description .spec"});
  CHECK(conventions_in_field("{type: string, description: 'It has no kubebuilder:default on purpose.'}")
            .empty());
}

}  // namespace
}  // namespace crdgate::test
