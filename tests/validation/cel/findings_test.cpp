#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/process.hpp"
#include "tests/support/scratch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/document/json.hpp"
#include "validation/document/scalar_position.hpp"
#include "validation/document/yaml.hpp"
#include "validation/objects/validator.hpp"
#include "validation/verdict/samples.hpp"

namespace crdgate::test {
namespace {

/// The message and the fix of each CEL finding of `check`.
Lines cel_findings(std::string_view spec, int minor = 34) {
  Scenario scenario;
  scenario.options.origin = AnalysisOptions::Origin::manifest;
  scenario.options.target = Release{minor};
  scenario.create(Example::Part::field, spec);
  Lines lines;
  for (const Finding& finding : scenario.verdict().findings)
    lines.push_back(finding.message + ". " + finding.fix);
  return lines;
}

/// What the rules say of a write of `.spec`.
Lines rule_violations(std::string_view schema, std::string_view spec, std::string_view old_spec = {},
                      int minor = 34) {
  const Crd crd = read_crd(widget_crd(Example::Part::field, schema));
  WorkMeter meter;
  Patterns patterns(meter);
  Validator validator(Release{minor}, patterns, meter);
  ViolationSink sink;
  const Value old = Value::object({{"spec", old_spec.empty() ? Value() : yaml(old_spec)}});
  validator.check_rules(Value::object({{"spec", yaml(spec)}}), crd.versions.front(),
                        old_spec.empty() ? nullptr : &old, sink);
  Lines lines;
  for (const Violation& one : sink.found().violations) lines.push_back(one.path + " " + one.full_detail());
  for (const Violation& one : sink.found().unchecked) lines.push_back(one.path + " unchecked: " + one.detail);
  return lines;
}

TEST_CASE("a token is found in every style of scalar", "[cel]") {
  for (const std::string_view source : {
           "rule: self.a == 'é' &&\n   self.HERE",
           "rule: # note\n  &anchor !!str 'self.a == ''x'' && HERE'",
           "\"rule\": \"a == \\\"\\u00e9\\\" \\n&& \\\n  \\x20HERE\"",
           "rule: |- # note\r\n  a == '\\n' &&\r\n\r\n    HERE\r\n",
           "rule: >2\n    a\n  && HERE\n",
       }) {
    CAPTURE(source);
    const Value rule = parse_documents(source).front().value["rule"];
    const Position found = position_in_scalar(
        source, rule.position, count_non_blanks(rule.text().substr(0, rule.text().find("HERE"))));
    const std::string_view before = source.substr(0, source.find("HERE"));
    CHECK(found.line == 1 + std::ranges::count(before, '\n'));
    CHECK(found.column == before.size() - before.rfind('\n'));
  }
  CHECK(position_in_scalar("rule: *shared\nmessage: text", {4, 3}, 2) == Position{4, 3});
}

TEST_CASE("a cost finding gives the largest bound that fits", "[cel]") {
  const auto names = [](std::string_view bound) {
    return fmt::format(
        "{{type: array, {} items: {{type: string, maxLength: 63}}, "
        "x-kubernetes-validations: [{{rule: \"self.all(x, x.matches('^[a-z]+$'))\"}}]}}",
        bound);
  };
  CHECK(cel_findings(names("")) ==
        Lines{"the CEL rule's estimated cost is 58,720,202, above the limit of 10,000,000: .spec has no "
              "maxItems. maxItems: 178571 on .spec brings it within the budget."});
  CHECK(cel_findings(names("maxItems: 178571,")).empty());
  CHECK(cel_findings(names("maxItems: 178572,"))
            .at(0)
            .ends_with("maxItems: 178571 on .spec brings it within the budget."));
}

TEST_CASE("the bounds that several cost findings give agree, and keep the total within its limit", "[cel]") {
  const auto twelve_rules = [](std::string_view bound) {
    std::string rules;
    for (int i = 1; i <= 12; ++i) rules += fmt::format("{{rule: 'self.all(a, a - {} in self)'}}, ", i);
    return fmt::format("{{type: array, {} items: {{type: integer}}, x-kubernetes-validations: [{}]}}", bound,
                       rules);
  };
  const Lines findings = cel_findings(twelve_rules(""));
  CHECK(findings.size() == 12);
  for (const std::string& one : findings)
    CHECK(one.ends_with("maxItems: 2883 on .spec brings it within the budget."));
  CHECK(cel_findings(twelve_rules("maxItems: 2883,")).empty());
  CHECK(cel_findings(twelve_rules("maxItems: 2884,")).size() == 1);
}

TEST_CASE("a cost that no bound can help is put down to the part whose size is unknown", "[cel]") {
  CHECK(
      cel_findings("{type: integer, x-kubernetes-validations: [{rule: self > 0, messageExpression: \"'is ' + "
                   "string(self)\"}]}") ==
      Lines{
          "the messageExpression's estimated cost is far above the limit of 10,000,000, because the API "
          "server knows no "
          "size for string(self). Build the text with format(), as in 'limit is %d'.format([self.limit])."});
}

TEST_CASE("a default is held to the rules of its own schema", "[cel]") {
  CHECK(cel_findings("{type: integer, default: 0, x-kubernetes-validations: [{rule: self > 0}]}") ==
        Lines{"the default breaks the CEL rule \"self > 0\". Correct the default, or the schema."});
  CHECK(cel_findings("{type: integer, default: 1, x-kubernetes-validations: [{rule: self > 0}, {rule: self "
                     "== oldSelf}]}")
            .empty());
}

TEST_CASE("the webhook compiles rules only for a policy's older release", "[cel]") {
  Scenario scenario;
  scenario.options.cluster = Release{34};
  scenario.create(Example::Part::field,
                  "{type: string, maxLength: 45, x-kubernetes-validations: [{rule: isIP(self)}]}");
  scenario.use_policy("kubeVersion: '1.30'");
  CHECK(scenario.summary() == Lines{"error cel-compile-error .spec"});
  scenario.use_policy("kubeVersion: '1.34'");
  scenario.create(Example::Part::field,
                  "{type: string, default: a, x-kubernetes-validations: [{rule: self.ofTheFuture()}]}");
  CHECK(scenario.summary().empty());
}

TEST_CASE("a transition rule runs where there is an old value, which a list-map finds by key", "[cel]") {
  constexpr std::string_view ports =
      "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, "
      "properties: "
      "{name: {type: string}, port: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf, "
      "message: fixed}]}}}}";
  CHECK(rule_violations(ports, "[{name: a, port: 1}]").empty());
  CHECK(rule_violations(ports, "[{name: b, port: 2}, {name: c, port: 3}, {name: a, port: 9}]",
                        "[{name: a, port: 1}, {name: b, port: 2}]") ==
        Lines{".spec[2].port breaks the CEL rule \"fixed\""});
  constexpr std::string_view never_created =
      "{type: integer, x-kubernetes-validations: [{rule: oldSelf.hasValue(), optionalOldSelf: true}]}";
  CHECK(rule_violations(never_created, "1").size() == 1);
  CHECK(rule_violations(never_created, "1", "1").empty());
}

TEST_CASE("from 1.30 an update is forgiven a false rule on an unchanged value, but not an error", "[cel]") {
  constexpr std::string_view list =
      "{type: array, items: {type: integer, x-kubernetes-validations: [{rule: 6 / self > 2}]}}";
  CHECK(rule_violations(list, "[3]", "[3]").empty());
  CHECK(rule_violations(list, "[3]", "[3]", 29).size() == 1);
  CHECK(rule_violations(list, "[3, 1]", "[3]") == Lines{".spec[0] breaks the CEL rule \"6 / self > 2\""});
  CHECK(rule_violations(list, "[0]", "[0]") ==
        Lines{".spec[0] makes the CEL rule \"6 / self > 2\" fail with an error: division by zero"});
  constexpr std::string_view open =
      "{type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-validations: [{rule: "
      "'false'}]}";
  CHECK(rule_violations(open, "{}", "{}").empty());
  CHECK(rule_violations(open, "{kept: 1}", "{kept: 1}").size() == 1);
}

TEST_CASE("what a rule makes of a value stays out of a violation's detail", "[cel]") {
  const Crd crd = read_crd(
      widget_crd(Example::Part::field,
                 "{type: string, x-kubernetes-validations: [{rule: int(self) > 0}, {rule: self == '', "
                 "messageExpression: self}, {rule: self.ofTheFuture()}]}"));
  WorkMeter meter;
  Patterns patterns(meter);
  const Validation found =
      Validator(Release{34}, patterns, meter).check_resource(yaml("{spec: hunter2}"), crd.versions.front());
  REQUIRE(found.violations.size() == 2);
  for (const Violation& violation : found.violations) {
    CHECK(violation.detail.find("hunter2") == std::string::npos);
    CHECK(violation.evaluated.find("hunter2") != std::string::npos);
  }
  REQUIRE(found.unchecked.size() == 1);
  CHECK(found.unchecked.front().rule->rule == "self.ofTheFuture()");
}

TEST_CASE("check points at a rule's token, at a refused sample's field and at its rule", "[cel]") {
  const std::string crd = to_json(widget_crd(
      Example::Part::field,
      "{type: object, required: [size], properties: {size: {type: integer}}, x-kubernetes-validations: "
      "[{rule: self.size > 0, message: too small, fieldPath: .size}, {rule: 'true && self.sise > 0'}]}"));
  const TempFolder folder;
  folder.write("crd.json", crd);
  folder.write("sample.yaml",
               "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec:\n  size: 0\n");
  const Value report = parse_json(
      run({crdgate_program(), "check", folder / "crd.json", folder / "sample.yaml", "-o", "json"}).out);
  const auto finding = [&](std::string_view rule) {
    const auto all = report["findings"].items();
    const auto found =
        std::ranges::find_if(all, [&](const Value& one) { return one["rule"].text() == rule; });
    REQUIRE(found != all.end());
    return *found;
  };
  CHECK(finding("cel-compile-error")["column"] == Value(crd.find("sise") + 1));
  CHECK(finding("sample-invalid")["line"] == Value(5));
  CHECK(finding("sample-invalid")["message"].text().ends_with("breaks the CEL rule \"too small\""));
  CHECK(finding("sample-invalid")["fix"].text().ends_with(
      fmt::format("crd.json:1:{}.", crd.find("\"rule\":\"self.size") + 1)));
  CHECK(finding("not-checked")["message"].text().find("self has no field sise") != std::string::npos);
}

TEST_CASE("a format that fails inside a combinator keeps the rules from running, and a pattern does not") {
  const auto constraints_broken = [](std::string_view branch) {
    Scenario scenario;
    scenario.create(Example::Part::field,
                    fmt::format("{{type: string, oneOf: [{{anyOf: [{}]}}, {{pattern: b}}], "
                                "x-kubernetes-validations: [{{rule: self != 'a'}}]}}",
                                branch));
    scenario.store.add("{spec: a}");
    return SampleChecker(scenario.options).check({scenario.store.objects.front(), {}}, *scenario.proposed);
  };
  CHECK(std::ranges::count(constraints_broken("{format: ipv4}"), Severity::error, &Finding::severity) == 1);
  CHECK(std::ranges::count(constraints_broken("{pattern: c}"), Severity::error, &Finding::severity) == 2);
}

TEST_CASE("a curly quote is named, with what makes one", "[cel]") {
  const auto findings_with = [](std::string_view empty) {
    return cel_findings(
        fmt::format("{{type: string, x-kubernetes-validations: [{{rule: self != {}}}]}}", empty));
  };
  CHECK_THAT(findings_with("\u201d").at(0), has_text("curly quote") && has_text("gofmt"));
  CHECK_THAT(findings_with("'red\u2019").at(0), has_text("not closed") && has_text("curly quote"));
  CHECK_THAT(findings_with("'red").at(0), has_text("not closed") && !has_text("curly quote"));
  CHECK(findings_with("'\u201d'").empty());
}

TEST_CASE("from 1.37 a name has a size, and an older target is told so", "[cel]") {
  const auto findings_on = [](int minor) {
    Scenario scenario;
    scenario.options.origin = AnalysisOptions::Origin::manifest;
    scenario.options.target = Release{minor};
    scenario.create(
        Example::Part::root,
        "{type: object, properties: {spec: {type: string}}, x-kubernetes-validations: [{rule: self.metadata.name.contains(self.metadata.name)}]}");
    return scenario.verdict().findings;
  };
  CHECK(findings_on(37).empty());
  CHECK_THAT(findings_on(36).at(0).fix, has_text("Or target Kubernetes 1.37"));
  CHECK_THAT(
      cel_findings("{type: string, x-kubernetes-validations: [{rule: self.contains(self)}]}", 36).at(0),
      !has_text("Or target"));
}

TEST_CASE("1.37 runs a stored rule with includes(), and takes no new one", "[cel]") {
  constexpr std::string_view schema =
      "{type: array, maxItems: 9, items: {type: integer}, x-kubernetes-validations: [{rule: self.includes(2), message: needs 2}]}";
  CHECK_THAT(cel_findings(schema, 37).at(0), has_text("1.38"));
  CHECK(rule_violations(schema, "[1, 2]", {}, 37).empty());
  CHECK_THAT(rule_violations(schema, "[1]", {}, 37).at(0), has_text("needs 2"));
}

}  // namespace
}  // namespace crdgate::test
