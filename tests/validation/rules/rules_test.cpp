#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/decoder.hpp"

namespace crdgate::test {
namespace {

using Part = Example::Part;

/// A fragment, and all its errors and warnings as "rule field", joined by commas.
using Case = std::pair<std::string_view, std::string_view>;

std::string faults_of(Part part, std::string_view fragment, Release release = newest_release) {
  Scenario scenario;
  scenario.options.origin = AnalysisOptions::Origin::manifest;
  scenario.options.target = release;
  scenario.create(part, fragment);
  Lines lines = scenario.summary();
  for (std::string& line : lines) line.erase(0, line.find(' ') + 1);
  return fmt::format("{}", fmt::join(lines, ", "));
}

void check_all(Part part, std::initializer_list<Case> cases, Release release = newest_release) {
  for (const auto& [fragment, expected] : cases) {
    INFO(fragment);
    CHECK(faults_of(part, fragment, release) == expected);
  }
}

TEST_CASE("scale paths resolve through maps and preserved subtrees, and never through a list") {
  const auto with_status = [](std::string_view path, std::string_view status) {
    return faults_of(Part::version, fmt::format(R"(
subresources: {{scale: {{specReplicasPath: .spec.size, statusReplicasPath: '{}', labelSelectorPath: .spec.pods}}}}
schema: {{openAPIV3Schema: {{properties: {{spec: {{required: [size], properties: {{pods: {{type: string}}}}}}, status: {}}}}}}})",
                                                path, status));
  };
  CHECK(with_status(
            ".status.a.ready",
            "{type: object, additionalProperties: {type: object, properties: {ready: {type: integer}}}}")
            .empty());
  CHECK(with_status(".status.a.b.c", "{type: object, x-kubernetes-preserve-unknown-fields: true}").empty());
  CHECK(with_status(".status.a", "{type: object, properties: {a: {x-kubernetes-int-or-string: true}}}")
            .empty());
  CHECK(with_status(".status.a.ready",
                    "{type: object, properties: {a: {type: array, items: {type: integer}}}}") ==
        "scale-path-undeclared .status.a.ready");
  CHECK(
      with_status(".status.a[0]", "{type: object, properties: {a: {type: array, items: {type: integer}}}}") ==
      "scale-path-undeclared .status.a[0]");
  CHECK(with_status(
            ".status.a.b",
            "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}}}") ==
        "scale-path-undeclared .status.a.b");
  CHECK(with_status(".status.a", "{type: object, additionalProperties: {type: boolean}}") ==
        "scale-replicas-not-integer .status.a");
}

TEST_CASE("required names are faults only where they are pruned") {
  check_all(
      Part::field,
      {
          {"{type: object, required: [a], additionalProperties: {type: string}}", ""},
          {"{type: array, x-kubernetes-preserve-unknown-fields: true, items: {type: object, required: [a]}}",
           ""},
          {"{type: object, x-kubernetes-embedded-resource: true, required: [kind], properties: {metadata: "
           "{type: object, required: [name]}}}",
           ""},
          {"{type: object, required: [a], additionalProperties: false}", "required-field-undeclared .spec.a"},
          {"{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: object, "
           "required: [b.c], properties: {b: {type: string}}}}}",
           R"(required-field-undeclared .spec.a["b.c"])"},
          {"{type: object, maxProperties: 0}", ""},
          {"{type: object, additionalProperties: true}", "object-prunes-everything .spec"},
      });
}

TEST_CASE("bounds are unsatisfiable only as the server compares them") {
  constexpr std::string_view fault = "bounds-unsatisfiable .spec";
  check_all(
      Part::field,
      {
          {"{type: integer, minimum: 0.2, maximum: 0.8}",
           "bound-outside-format .spec, bound-outside-format .spec"},
          {"{type: integer, minimum: 1, maximum: 2, exclusiveMinimum: true, exclusiveMaximum: true}", fault},
          {"{type: number, minimum: 1, maximum: 2, exclusiveMinimum: true, exclusiveMaximum: true}", ""},
          {"{type: number, minimum: 1, maximum: 1, exclusiveMaximum: true}", fault},
          {"{type: integer, minimum: 1, maximum: 4, multipleOf: 5}", fault},
          {"{type: integer, minimum: -4, maximum: 4, multipleOf: 5}", ""},
          {"{type: number, multipleOf: 0}", fault},
          {"{type: number, multipleOf: 0.5}", ""},
          {"{type: string, maxLength: -1}", fault},
          {"{type: string, minLength: -1, maxLength: 0}", ""},
          {"{type: array, items: {type: string}, minItems: 2, maxItems: 1}", fault},
          {"{type: object, maxProperties: 1, required: [a], properties: {a: {type: string}, b: {type: "
           "string, default: x}}}",
           fault},
          {"{type: object, maxProperties: 1, required: [a], properties: {a: {type: string, default: x}, b: "
           "{type: string}}}",
           ""},
          {"{type: object, minProperties: 2, properties: {a: {type: string}}}", fault},
          {"{type: object, minProperties: 2, additionalProperties: {type: string}}", ""},
      });
}

TEST_CASE("enums and combinators are unsatisfiable only where that is certain") {
  check_all(Part::field,
            {
                {"{type: string, enum: [ab, abc], maxLength: 1}", "enum-unsatisfiable .spec"},
                {"{type: string, enum: [ab, a], maxLength: 1}", ""},
                {"{type: string, nullable: true, enum: [a, null]}", ""},
                {"{x-kubernetes-int-or-string: true, enum: [1, a]}", ""},
                {"{type: string, not: {}}", "combinator-unsatisfiable .spec"},
                {"{type: integer, maximum: 5, allOf: [{minimum: 6}]}", "combinator-unsatisfiable .spec"},
                {"{type: integer, maximum: 5, anyOf: [{minimum: 6}, {minimum: 4}]}", ""},
                {"{type: object, properties: {a: {type: string}}, anyOf: [{required: [b]}, {required: [c]}]}",
                 "combinator-unsatisfiable .spec"},
                {"{type: object, properties: {a: {type: string, default: x}}, not: {required: [a]}}",
                 "combinator-unsatisfiable .spec"},
                {"{type: object, properties: {a: {type: string}}, oneOf: [{properties: {a: {}}}, "
                 "{properties: {a: {}}}]}",
                 "combinator-unsatisfiable .spec"},
                {"{type: object, properties: {a: {type: string}}, oneOf: [{required: [a]}, {not: {required: "
                 "[a]}}]}",
                 ""},
            });
}

TEST_CASE("patterns are read well enough to see their anchors") {
  const auto fault_of = [](std::string_view pattern) {
    const std::string faults =
        faults_of(Part::field, fmt::format("{{type: string, pattern: '{}'}}", pattern));
    return faults.substr(0, faults.find(' '));
  };
  for (const auto* pattern : {R"("^a$")", "^a$b", "a^b", "^b$x|c^", "(^a$)x", "^(a|b)$ "}) {
    INFO(pattern);
    CHECK(fault_of(pattern) == "pattern-unsatisfiable");
  }
  for (const auto* pattern : {"[a-z]+", "a*", "^a|b$", "^a$|", "(a|b)"}) {
    INFO(pattern);
    CHECK(fault_of(pattern) == "pattern-unanchored");
  }
  for (const auto* pattern : {"^https://", "^a$|c^", R"(\.yaml$)", "^$|^a$", "(^a$)|(^b$)", "^[$^]a[]$]b$",
                              R"(^\$a\^$)", "x?^a$y*", "^a$(b|)", "(?m)^a$\\n^b$", R"(^\Q$a\E$)", ".*a",
                              "^(a|$)b", R"(^a$\b)", "(?i)^a{2}$", "^[[:alpha:]$]+x$", "^a$b{0,2}"}) {
    INFO(pattern);
    CHECK(fault_of(pattern).empty());
  }
}

TEST_CASE("a control character is a fault only where OpenAPI v2 publishes it") {
  check_all(
      Part::field,
      {
          {R"({type: string, description: "a\x7f"})", "control-character .spec"},
          {R"({type: string, enum: ["a\x9f"]})", "control-character .spec"},
          {R"({type: object, properties: {"a\ufffe": {type: string}}})",
           "control-character .spec[\"a\xEF\xBF\xBE\"]"},
          {R"({type: object, nullable: true, additionalProperties: {type: string, title: "\x80"}})",
           "control-character .spec.*"},
          {R"({type: string, description: "a\x01\e\x85\u2028"})", ""},
          {R"({type: string, default: "\x80", example: "\x80"})", ""},
          {R"({type: object, nullable: true, properties: {a: {type: string, description: "\x80"}}})", ""},
      });
}

TEST_CASE("printer column paths are parsed as kubectl's JSONPath") {
  const auto fault_of = [](std::string_view type, std::string_view path) {
    const std::string faults = faults_of(Part::version, fmt::format(R"(
additionalPrinterColumns:
- name: A
  type: {}
  jsonPath: >-
    {}
schema: {{openAPIV3Schema: {{properties: {{list: {{type: array, items: {{type: object, properties: {{a.b: {{type: string}}}}}}}}}}}}}})",
                                                                    type, path));
    return faults.substr(0, faults.find(' '));
  };
  for (const auto* path : {R"(.list[0].a\.b)", R"(.list[*]['a\.b'])", R"x(.list[?(@.type=="a)b")].a\.b)x",
                           ".list[-1:]", ".list[0,1].x", ".metadata.labels.anything", "..size", ".spec.*",
                           ".list[?(@.a)]", ".list[?( @.n >= 1 )]"}) {
    INFO(path);
    CHECK(fault_of("string", path).empty());
  }
  for (const auto* path : {".list[0", ".list[a]", R"(.list["a"])", ".list[?(@.type=='a')",
                           R"(.list[?(@.type=="a)].b)", ".spec.size | x", ".spec.size,.spec"}) {
    INFO(path);
    CHECK(fault_of("string", path) == "column-path-unparsable");
  }
  CHECK(fault_of("string", ".list.a") == "column-path-undeclared");
  CHECK(fault_of("string", ".spec[0]") == "column-path-undeclared");
  CHECK(fault_of("number", ".spec.size").empty());
  CHECK(fault_of("date", ".spec.size") == "column-type-mismatch");
}

TEST_CASE("oldSelf counts only as a variable") {
  check_all(
      Part::field,
      {
          {R"({type: array, items: {type: string, x-kubernetes-validations: [{rule: "self != 'oldSelf' // oldSelf"}]}})",
           ""},
          {"{type: array, maxItems: 9, items: {type: object, required: [oldSelf], properties: {oldSelf: "
           "{type: boolean}}, "
           "x-kubernetes-validations: [{rule: self.oldSelf}]}}",
           ""},
          {"{type: string, x-kubernetes-validations: [{rule: self != '', optionalOldSelf: false}]}",
           "old-self-misplaced .spec"},
      });
}

TEST_CASE("a verdict follows the target release") {
  constexpr std::string_view optional_key =
      "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: {type: object, "
      "properties: {a: {type: string}}}}";
  check_all(Part::field, {{optional_key, ""}}, Release{17});
  check_all(Part::field, {{optional_key, "list-key-optional .spec"}}, Release{18});
  check_all(Part::field,
            {
                {"{type: string, x-kubernetes-validations: [{rule: '', reason: Nope}]}",
                 "field-too-new-for-kubectl .spec"},
                {"{type: array, items: {type: string, x-kubernetes-validations: [{rule: a}]}}",
                 "field-too-new-dropped .spec[*]"},
            },
            Release{21});
  check_all(Part::crd, {{"{}", "api-version-unavailable apiVersion"}}, Release{15});
}

TEST_CASE("a feature that the target lacks is reported once, with a count") {
  Scenario scenario;
  scenario.use_policy("kubeVersion: '1.16'");
  scenario.create(Part::field,
                  "{type: object, x-kubernetes-map-type: atomic, properties: {a: {type: object, "
                  "maxProperties: 0, x-kubernetes-map-type: atomic}}}");
  const Findings findings = scenario.verdict().findings;
  REQUIRE(findings.size() == 1);
  CHECK_THAT(findings.front().message,
             has_text("x-kubernetes-map-type needs Kubernetes 1.17, and is used 2 times"));
}

TEST_CASE("a finding points at the keyword at fault") {
  const Policy policy;
  const Crd crd = read_crd(yaml(R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {plural: widgets, kind: Widget}
  scope: cluster
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
      properties: {a: {type: string, maxlength: 3}}}}}])"));
  const Findings findings = analyze({.proposed = &crd}, {.policy = policy, .wants_info = false}).findings;
  REQUIRE(findings.size() == 2);
  CHECK(findings[0].position == Position{10, 38});
  CHECK(findings[0].fix == "Did you mean \"maxLength\"?");
  CHECK(findings[1].position == Position{8, 3});
  CHECK(findings[1].fix == "Did you mean \"Cluster\"?");
}

TEST_CASE("a CRD with too many schemas is refused before they are built") {
  const auto with_branches = [](std::size_t count) {
    return Value::object({{"anyOf", Value::array(std::vector<Value>(count))}});
  };
  const Value most = with_branches(max_schemas);
  const Value too_many = with_branches(max_schemas + 1);
  CHECK(read_schema(most).combinators->any_of.size() == max_schemas);
  CHECK_THROWS_AS(read_schema(too_many), LimitExceeded);
}

}  // namespace
}  // namespace crdgate::test
