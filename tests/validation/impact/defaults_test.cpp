#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/updates.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("an old CEL rule is not judged with the new defaults") {
  const auto spec = [](std::string_view mode, std::string_view rule) {
    return fmt::format(
        "{{type: object, required: [size], properties: {{mode: {{type: string{}}}, size: {{type: integer}}}}, x-kubernetes-validations: [{{rule: '{}'}}]}}",
        mode, rule);
  };
  const std::string_view guarded = "!has(self.mode) || self.size <= 3";
  const std::string unguarded = spec(", default: a", "self.size <= 3");
  check_updates({{spec("", guarded), unguarded, "{size: 9}",
                  "error cel-rule-changed .spec at .spec, warning default-changed .spec.mode"},
                 {spec(", default: a", guarded), unguarded, "{size: 1}", ""}});
}

TEST_CASE("a default that is unequal to itself freezes an immutable object") {
  const auto spec = [](std::string_view more) {
    return fmt::format(
        "{{type: object, x-kubernetes-validations: [{{rule: self == oldSelf}}], properties: {{size: {{type: integer}}, {}}}}}",
        more);
  };
  const auto with_set = [&](std::string_view format) {
    return spec(fmt::format(
        "days: {{type: array, maxItems: 3, x-kubernetes-list-type: set, default: ['2020-01-01'], items: {{type: string, maxLength: 10{}}}}}",
        format));
  };
  check_updates(
      {{spec(""), with_set(", format: date"), "{size: 1}", "error default-changed .spec.days at .spec"},
       {spec(""), with_set(""), "{size: 1}", "warning default-changed .spec.days"}});
}

TEST_CASE("a default that the API server does not validate is no pass while the objects are unread") {
  const auto& [after, severity] = GENERATE(table<std::string, std::string>(
      {{"{type: object, properties: {a: {type: object, default: {}, maxProperties: 0, properties: {b: {type: integer, default: 1}}}}}",
        "error"},
       {"{type: object, properties: {a: {type: object, default: {}, maxProperties: 1, properties: {b: {type: integer, default: 1}}}}}",
        "warning"}}));
  Scenario scenario;
  scenario.update(Example::Part::field, "{type: object}", after);
  scenario.store.objects_reading = {ListStatus::Outcome::failed, "a cause", "A fix."};
  CHECK(upgrade_findings(scenario) == severity + " default-changed .spec.a");
}

TEST_CASE("a default that takes the place of a null changes what the user chose") {
  const auto field = [](std::string_view keywords) {
    return fmt::format("{{type: object, properties: {{a: {{type: integer, {}}}}}}}", keywords);
  };
  check_updates({{field("nullable: true, default: 5"), field("default: 5"), "{a: null}",
                  "error constraint-tightened .spec.a at .spec.a"},
                 {field("nullable: true, default: 5"), field("default: 5"), "{a: 1}",
                  "warning constraint-tightened .spec.a"},
                 {field("nullable: true"), field("default: 5"), "{a: null}",
                  "warning constraint-tightened .spec.a, warning default-changed .spec.a"},
                 {"{type: array, items: {type: integer, nullable: true}}",
                  "{type: array, items: {type: integer, default: 5}}", "[1, null]",
                  "error constraint-tightened .spec[*] at .spec[1], warning default-changed .spec[*]"}});
}

TEST_CASE("a value that may be only the old default is not trusted once that default goes") {
  const auto spec = [](std::string_view keywords, std::string_view tier) {
    return fmt::format("{{type: object, {} properties: {{tier: {{type: string{}}}}}}}", keywords, tier);
  };
  const auto findings = [&](std::string_view keywords, std::string_view tier, std::string_view revision) {
    Scenario scenario;
    Value installed = widget_crd(Example::Part::field, spec(keywords, ", default: gold"));
    merge_patch(installed, yaml("{metadata: {resourceVersion: '100'}}"));
    scenario.install(installed);
    scenario.create(Example::Part::field, spec(keywords, ""));
    scenario.store.add(fmt::format("{{metadata: {{name: one, resourceVersion: '{}'}}, spec: {{tier: {}}}}}",
                                   revision, tier));
    return upgrade_findings(scenario);
  };
  const std::string_view needs_it = GENERATE("required: [tier],", "minProperties: 1,",
                                             "x-kubernetes-validations: [{rule: has(self.tier)}],");
  CHECK(findings(needs_it, "gold", "99") == "error default-changed .spec.tier");
  // It was written while the default was in force, or holds a value that no default gave it.
  CHECK(findings(needs_it, "gold", "101") == "warning default-changed .spec.tier");
  CHECK(findings(needs_it, "silver", "99") == "warning default-changed .spec.tier");
  CHECK(findings("", "gold", "99") == "warning default-changed .spec.tier");
}

}  // namespace
}  // namespace crdgate::test
