#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate::test {
namespace {

std::string spec_with_rules(std::initializer_list<std::string_view> rules,
                            std::string_view required = "[kind]") {
  Lines entries;
  for (const std::string_view rule : rules) entries.push_back(fmt::format("{{rule: \"{}\"}}", rule));
  return fmt::format(
      "{{type: object, required: {}, x-kubernetes-validations: [{}], properties: {{\n"
      " kind: {{type: string, enum: [A, B]}}, a: {{type: integer, minimum: 0}}, b: {{type: integer}},\n"
      " filled: {{type: integer, default: 1}}, tls: {{type: object, properties: {{port: {{type: "
      "integer}}}}}},\n"
      " list: {{type: array, default: [], maxItems: 3, items: {{type: object, properties: {{x: {{type: "
      "integer}}}}}}}}}}}}",
      required, fmt::join(entries, ", "));
}

std::string pitfalls_in(Scenario& scenario) {
  Lines found;
  for (const Finding& finding : scenario.verdict().findings) {
    if (std::ranges::count(cel_pitfall_rules.rules, finding.rule) == 0) continue;
    found.push_back(fmt::format("{} {}", finding.rule->id, finding.field));
  }
  return fmt::format("{}", fmt::join(found, ", "));
}

std::string pitfalls_of(std::initializer_list<std::string_view> rules) {
  Scenario scenario;
  scenario.create(Example::Part::field, spec_with_rules(rules));
  return pitfalls_in(scenario);
}

TEST_CASE("an unguarded read names its field") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"self.a > 0", ".spec.a"},
      {"has(self.b) || self.a > 0", ".spec.a"},
      {"has(self.a) || self.a > 0", ".spec.a"},
      {"has(self.tls.port)", ".spec.tls"},
      {"!has(self.tls) || self.tls.port > 0", ".spec.tls.port"},
      {"self.kind == 'A' ? self.a > 0 : true", ".spec.a"},
      {"self.tls.?port.orValue(1) > 0", ".spec.tls"},
      {"self.list.all(i, i.x > 0)", ".spec.list[*].x"},
      {"self.list.filter(i, i.x > 0).size() < 2", ".spec.list[*].x"},
      {"self.a == oldSelf.a", ".spec.a"},
  };
  for (const auto& [rule, field] : cases) {
    INFO(rule);
    CHECK(pitfalls_of({rule}) == fmt::format("cel-read-unguarded {}", field));
  }
}

TEST_CASE("a guarded read is silent") {
  for (const auto* rule :
       {"self.kind == 'A' || self.filled > 0", "!has(self.a) || self.a > 0", "self.a > 0 || !has(self.a)",
        "has(self.a) && self.a > 0", "has(self.a) ? self.a > 0 : true", "(has(self.a) ? self.a : 0) < 9",
        "self.?tls.port.orValue(1) > 0", "has(self.a) == has(self.b) && (!has(self.a) || self.a < self.b)",
        "self.kind == 'A' || self.kind == 'B' || self.a > 0", "self.list.filter(i, has(i.x)).all(i, i.x > 0)",
        "self.list.all(i, has(i.x)) && self.list.all(j, j.x > 0)",
        "!has(oldSelf.a) || self.a == oldSelf.a"}) {
    INFO(rule);
    CHECK(pitfalls_of({rule}).empty());
  }
  CHECK(pitfalls_of({"has(self.a)", "self.a > 0"}).empty());
  CHECK(pitfalls_of({"(self.kind == 'A') == has(self.a)", "self.kind != 'A' || self.a > 0"}).empty());
  CHECK_FALSE(pitfalls_of({"(self.kind == 'B') == has(self.a)", "self.kind != 'A' || self.a > 0"}).empty());
}

TEST_CASE("a rule is always false only if that is certain") {
  for (const auto* rule :
       {"false", "self.kind == 'C'", "has(self.a) && !has(self.a)", "has(self.a) && self.a < 0",
        "self.filled > 5 && self.filled < 6", "size(self.list) > 3", "!has(self.kind)"}) {
    INFO(rule);
    CHECK(pitfalls_of({rule}) == "cel-rule-always-false .spec");
  }
  for (const auto* rule :
       {"self.kind == 'B'", "has(self.a) && self.a < 1", "self.filled > 5 && self.filled < 7",
        "size(self.list) > 2", "self.list.all(i, false)",
        "self.list.exists(i, has(i.x)) && self.list.exists(i, !has(i.x))"}) {
    INFO(rule);
    CHECK(pitfalls_of({rule}).empty());
  }
}

TEST_CASE("a transition rule must pass an unchanged object") {
  for (const auto* rule :
       {"self != oldSelf", "self.filled == oldSelf.filled + 1", "size(self.list) > size(oldSelf.list)",
        "has(self.a) != has(oldSelf.a)", "oldSelf.kind == 'A' && self.kind == 'B'"}) {
    INFO(rule);
    CHECK(pitfalls_of({rule}) == "cel-rule-needs-change .spec");
  }
  for (const auto* rule :
       {"self.filled <= oldSelf.filled + 1", "self == oldSelf || self.filled > oldSelf.filled",
        "oldSelf.kind == 'B' || self.kind == 'A'"}) {
    INFO(rule);
    CHECK(pitfalls_of({rule}).empty());
  }
}

TEST_CASE("an immutable field can be evaded unless it cannot be removed") {
  const auto advice = [](std::string_view of_parent, std::string_view of_field = "") {
    Scenario scenario;
    scenario.options.wants_info = true;
    scenario.create(
        Example::Part::field,
        fmt::format("{{type: object, {} properties: {{other: {{type: integer}}, id: {{type: integer, {} "
                    "x-kubernetes-validations: [{{rule: oldSelf == self}}]}}}}}}",
                    of_parent, of_field));
    return pitfalls_in(scenario);
  };
  CHECK(advice("") == "cel-immutability-evadable .spec.id");
  CHECK_FALSE(advice("x-kubernetes-validations: [{rule: has(self.other) == has(oldSelf.other)}],").empty());
  CHECK(advice("x-kubernetes-validations: [{rule: has(self.id) == has(oldSelf.id)}],").empty());
  CHECK(advice("x-kubernetes-validations: [{rule: self == oldSelf}],") == "cel-immutability-evadable .spec");
  CHECK(advice("required: [id],").empty());
  CHECK(advice("", "default: 1,").empty());
}

TEST_CASE("the webhook warns when an update makes a field optional under an old rule") {
  Scenario scenario;
  scenario.update(Example::Part::field, spec_with_rules({"self.a > 0"}, "[a]"),
                  spec_with_rules({"self.a > 0"}, "[]"));
  CHECK(pitfalls_in(scenario) == "cel-read-unguarded .spec.a");
}

TEST_CASE("the webhook warns when an update bounds a field so that an old rule cannot pass") {
  const auto after_maximum = [](int maximum) {
    constexpr std::string_view field =
        "{{type: integer, maximum: {}, x-kubernetes-validations: [{{rule: self > 5}}]}}";
    Scenario scenario;
    scenario.update(Example::Part::field, fmt::format(field, 10), fmt::format(field, maximum));
    return pitfalls_in(scenario);
  };
  CHECK(after_maximum(5) == "cel-rule-always-false .spec");
  CHECK(after_maximum(6).empty());
}

}  // namespace
}  // namespace crdgate::test
