#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/updates.hpp"
#include "validation/verdict/audit.hpp"

namespace crdgate::test {
namespace {

using Part = Example::Part;

constexpr std::string_view old_fields =
    "a: {type: integer}, b: {type: integer}, "
    "list: {type: array, maxItems: 9, items: {type: object, properties: {x: {type: integer}}}}";
constexpr std::string_view more_fields =
    "a: {type: integer}, b: {type: integer}, c: {type: integer}, "
    "list: {type: array, maxItems: 9, items: {type: object, properties: {x: {type: integer}, z: {type: "
    "integer}}}}";

std::string ruled(std::string_view rule, std::string_view fields = old_fields) {
  return fmt::format("{{type: object, properties: {{{}}}{}}}", fields,
                     rule.empty() ? "" : fmt::format(", x-kubernetes-validations: [{{rule: \"{}\"}}]", rule));
}

/// The first finding about an update of a CRD whose one object has this `.spec`.
Finding first_finding(std::string_view before, std::string_view after, std::string_view spec,
                      int release = 34) {
  Scenario scenario;
  scenario.options.cluster = Release{release};
  scenario.update(Part::field, before, after);
  scenario.store.add(fmt::format("{{spec: {}}}", spec));
  Findings findings = scenario.verdict().findings;
  std::erase_if(findings, [](const Finding& finding) { return finding.rule->category != Category::upgrade; });
  return findings.at(0);
}

TEST_CASE("a new rule makes an object invalid, frozen or both, by the cluster's release") {
  const auto message = [](std::string_view rule, int release) {
    return first_finding(ruled(""), ruled(rule), "{a: 1}", release).message;
  };
  CHECK_THAT(message("self.a > 1", 34), has_text("would be invalid: prod/widget-1"));
  CHECK_THAT(message("self.a > 1", 29), has_text("would be invalid and frozen: prod/widget-1"));
  CHECK_THAT(message("self.b > 1", 34),
             has_text("would be invalid and frozen") && has_text("cannot write its status"));
  CHECK_THAT(message("self.a > oldSelf.a", 34),
             has_text("would be frozen") && has_text("remove a finalizer"));
  CHECK_THAT(message("self.a == 1", 34), has_text("no stored object is harmed, of 1 checked"));
}

TEST_CASE("a keyword freezes an object only where the API server does not forgive it") {
  const auto is_frozen = [](std::string_view keywords, int release) {
    const Finding finding = first_finding(
        "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: integer}}}",
        fmt::format("{{type: object, x-kubernetes-preserve-unknown-fields: true, {}}}", keywords),
        "{a: 1, b: 2}", release);
    return finding.objects.at(0).frozen;
  };
  CHECK_FALSE(is_frozen("properties: {a: {type: integer, maximum: 0}}", 34));
  CHECK(is_frozen("properties: {a: {type: integer, maximum: 0}}", 29));
  CHECK(is_frozen("properties: {a: {type: integer}}, maxProperties: 1", 34));
}

TEST_CASE("a rule at the root meets a restored object without its status, and sees its metadata change") {
  const auto root = [](std::string_view rule) {
    return fmt::format("{{subresources: {{status: {{}}}}, schema: {{openAPIV3Schema: {}}}}}",
                       ruled(rule, "status: {type: object, properties: {n: {type: integer}}}"));
  };
  const auto message = [&](std::string_view rule) {
    Scenario scenario;
    scenario.update(Part::version, root(""), root(rule));
    scenario.store.add("{status: {}}");
    return scenario.verdict().findings.at(0).message;
  };
  CHECK_THAT(message("has(self.status)"), has_text("would be invalid:"));
  CHECK_THAT(message("!has(self.status)"), has_text("would be frozen:"));
  CHECK_THAT(message("self == oldSelf"), has_text("would be frozen:"));
}

TEST_CASE("each new rule on a field is a change of its own") {
  const std::string_view two_rules =
      "{type: integer, x-kubernetes-validations: [{rule: self > 0}, {rule: self > 1}]}";
  check_updates({{"{type: integer}", two_rules, "1",
                  "error cel-rule-changed .spec at .spec, warning cel-rule-changed .spec"}});
  CHECK_THAT(first_finding("{type: integer}", two_rules, "1").message, has_text("self > 1"));
}

TEST_CASE("a message holds nothing that a rule made of a stored value") {
  for (const auto* rule : {"{rule: \"self == 'a'\", messageExpression: \"'not ' + self\", message: no good}",
                           "{rule: \"int(self) > 0\"}", "{rule: \"{'a': true}[self]\"}"}) {
    const Finding finding =
        first_finding("{type: string}", fmt::format("{{type: string, x-kubernetes-validations: [{}]}}", rule),
                      "confidential");
    CHECK(finding.harmed_count == 1);
    CHECK_THAT(finding.message + finding.fix, !has_text("confidential"));
  }
}

TEST_CASE("a rule that crdgate cannot run is neither passed nor failed") {
  const Finding finding = first_finding(ruled(""), ruled("self.a.fromTheFuture()"), "{a: 1}", 37);
  CHECK(finding.is_incomplete);
  CHECK(finding.harmed_count == 0);
  CHECK(finding.severity == Severity::error);
  CHECK_THAT(finding.message, has_text("was not checked (prod/widget-1)"));
}

TEST_CASE("an old rule is run for the changes that it can see, and its old failures are not theirs") {
  constexpr std::string_view defaulted = "a: {type: integer, default: 5}, b: {type: integer, default: 5}";
  constexpr std::string_view plain = "a: {type: integer}, b: {type: integer}";
  constexpr std::string_view rule = "!has(self.b) || self.b < 5";
  constexpr std::string_view sum = "has(self.a) && self.a > 1 && (!has(self.b) || self.b > 0)";
  check_updates({
      {ruled(rule, plain), ruled(rule, defaulted), "{}",
       "error default-changed .spec.b at .spec, warning default-changed .spec.a"},
      {ruled(sum, plain), ruled(sum, defaulted), "{a: 1}",
       "warning default-changed .spec.a, warning default-changed .spec.b"},
      {ruled("", plain), ruled("self.a > 1 && self.b > 1", defaulted), "{a: 1}",
       "error cel-rule-changed .spec at .spec, warning default-changed .spec.a, warning default-changed "
       ".spec.b"},
      {ruled("string(self.a) == '1000000'", "a: {type: integer}"),
       ruled("string(self.a) == '1000000'", "a: {type: number}"), "{a: 1000000}",
       "error cel-input-changed .spec.a at .spec"},
      {ruled("has(self.a)", "a: {type: integer}"), ruled("has(self.a)", "a: {type: number}"), "{a: 1}", ""},
  });
}

TEST_CASE("an API's author gets no error for a default that no rule can tell from its absence") {
  const auto summary = [](std::string_view rule) {
    Scenario scenario;
    scenario.options.origin = AnalysisOptions::Origin::manifest;
    scenario.options.objects = nullptr;
    scenario.update(Part::field, ruled(rule, "a: {type: integer}"),
                    ruled(rule, "a: {type: integer}, b: {type: integer, default: 1}"));
    return upgrade_findings(scenario);
  };
  CHECK(summary("self == oldSelf") == "warning default-changed .spec.b");
  CHECK(summary("has(self.a)") == "warning default-changed .spec.b");
  CHECK(summary("size(dyn(self)) < 2") == "error default-changed .spec.b");
}

TEST_CASE("a rule that can refuse no stored value is harmless") {
  const std::pair<std::string_view, std::string_view> harmless[] = {
      {"has(self.a) && self.a > 1", "(has( self.a )) &&  self.a>1"},
      {"", "!has(self.c) || self.c > 1"},
      {"", "has(self.c) ? self.a > self.c : true"},
      {"", "!(has(self.a) && has(self.c))"},
      {"", "!self.?c.hasValue()"},
      {"", "has(self.c) == has(oldSelf.c)"},
      {"", "!has(self.list) || self.list.all(i, !has(i.z) || i.z > i.x)"},
      {"self.a > 1", "self.a > 1 || has(self.b)"},
      {"has(self.a) != has(self.b)",
       "(has(self.a) ? 1 : 0) + (has(self.b) ? 1 : 0) + (has(self.c) ? 1 : 0) == 1"},
      {"[has(self.a), has(self.b)].exists_one(x, x)",
       "[has(self.a), has(self.b), has(self.c)].filter(x, x == true).size() == 1"},
  };
  for (const auto& [before, after] : harmless)
    check_updates({{ruled(before), ruled(after, more_fields), "{}", ""}});
  check_updates(
      {{ruled("", "a: {type: integer}"), ruled("", "a: {type: integer}, c: " + ruled("false")), "{}", ""}});
}

TEST_CASE("a near miss of each proof is tried on the objects") {
  const std::tuple<std::string_view, std::string_view, std::string_view> harmful[] = {
      {"", "!has(self.b) || self.b > 1", "{b: 1}"},
      {"", "has(self.c) || self.a > 1", "{a: 1}"},
      {"", "self.list.all(i, !has(i.z))", "{}"},
      {"", "!has(self.list) || self.list.all(i, has(i.x)) || self.list.all(i, !has(i.x))",
       "{list: [{}, {x: 1}]}"},
      {"", "!has(self.list) || self.list.exists(i, !has(i.z))", "{list: []}"},
      {"", "self.a > 1 || !(self.a > 1)", "{}"},
      {"self.a > 1 || has(self.b)", "self.a > 1", "{b: 1}"},
      {"self.a > 1 && oldSelf.a > 1", "self.a > 1", "{a: 1}"},
      {"has(self.a) || has(self.b)", "[has(self.a), has(self.b), has(self.c)].exists_one(x, x)",
       "{a: 1, b: 1}"},
  };
  for (const auto& [before, after, stored] : harmful) {
    check_updates(
        {{ruled(before), ruled(after, more_fields), stored, "error cel-rule-changed .spec at .spec"}});
  }
  CHECK(first_finding(ruled("", "a: {type: integer}"),
                      ruled("!has(self.c)", "a: {type: integer}, c: {type: integer, default: 1}"), "{}")
            .harmed_count == 1);
}

TEST_CASE("an empty object that a rule tests for is a loss") {
  constexpr std::string_view roomy =
      "b: {type: integer}, a: {type: object, properties: {x: {type: integer}}}";
  check_updates({{ruled("has(self.a) || has(self.b)", roomy), ruled("", "b: {type: integer}"),
                  "{a: {}, b: 1}", "error field-removed .spec.a at .spec.a"}});
}

TEST_CASE("an audit says which stored objects a rule has frozen") {
  Scenario scenario;
  scenario.install(widget_crd(Part::field, ruled("self.a > 1")));
  scenario.store.add("{spec: {a: 1}}");
  scenario.store.add("{spec: {}}");
  scenario.store.add("{spec: {a: 2}}");
  ListStatus status;
  const Finding finding = analyze_stored_objects(*scenario.stored, scenario.options, status).findings.at(0);
  CHECK_THAT(finding.message, has_text("2 of 3 stored widgets are invalid (2) or frozen (1)"));
  CHECK_FALSE(finding.objects.at(0).frozen);
  CHECK(finding.objects.at(1).frozen);
}

}  // namespace
}  // namespace crdgate::test
