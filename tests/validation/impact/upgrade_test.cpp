#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/validation/updates.hpp"
#include "validation/changes/compare_schemas.hpp"

namespace crdgate::test {
namespace {

using Part = Example::Part;

TEST_CASE("every keyword is compared, or is known not to matter") {
  // For each keyword, a schema and a change of that keyword in it. Nothing where no change can matter.
  const std::map<std::string_view, std::optional<std::pair<std::string_view, std::string_view>>> changes{
      {"additionalProperties",
       {{"{type: object, additionalProperties: true}", "{type: object, additionalProperties: false}"}}},
      {"allOf", {{"{type: string}", "{type: string, allOf: [{minLength: 1}]}"}}},
      {"anyOf", {{"{type: string}", "{type: string, anyOf: [{minLength: 1}]}"}}},
      {"oneOf", {{"{type: string}", "{type: string, oneOf: [{minLength: 1}]}"}}},
      {"not", {{"{type: string}", "{type: string, not: {minLength: 1}}"}}},
      {"default", {{"{type: string}", "{type: string, default: a}"}}},
      {"enum", {{"{type: string}", "{type: string, enum: [a]}"}}},
      {"exclusiveMaximum",
       {{"{type: number, maximum: 1}", "{type: number, maximum: 1, exclusiveMaximum: true}"}}},
      {"exclusiveMinimum",
       {{"{type: number, minimum: 1}", "{type: number, minimum: 1, exclusiveMinimum: true}"}}},
      {"format", {{"{type: string}", "{type: string, format: date}"}}},
      {"items", {{"{type: array, items: {type: string}}", "{type: array, items: {type: integer}}"}}},
      {"maxItems", {{"{type: array}", "{type: array, maxItems: 1}"}}},
      {"minItems", {{"{type: array}", "{type: array, minItems: 1}"}}},
      {"maxLength", {{"{type: string, maxLength: 2}", "{type: string, maxLength: 1}"}}},
      {"minLength", {{"{type: string, minLength: 1}", "{type: string, minLength: 2}"}}},
      {"maxProperties",
       {{"{type: object, additionalProperties: true}",
         "{type: object, additionalProperties: true, maxProperties: 1}"}}},
      {"minProperties", {{"{type: object}", "{type: object, minProperties: 1}"}}},
      {"maximum", {{"{type: integer, maximum: 2}", "{type: integer, maximum: 1}"}}},
      {"minimum", {{"{type: integer, minimum: 1}", "{type: integer, minimum: 2}"}}},
      {"multipleOf", {{"{type: integer}", "{type: integer, multipleOf: 2}"}}},
      {"nullable", {{"{type: string, nullable: true}", "{type: string}"}}},
      {"pattern", {{"{type: string, pattern: a}", "{type: string, pattern: b}"}}},
      {"properties", {{"{type: object, properties: {a: {type: string}}}", "{type: object}"}}},
      {"required", {{"{type: object}", "{type: object, required: [a]}"}}},
      {"type", {{"{type: number}", "{type: integer}"}}},
      {"x-kubernetes-embedded-resource",
       {{"{type: object}", "{type: object, x-kubernetes-embedded-resource: true}"}}},
      {"x-kubernetes-int-or-string",
       {{"{type: number}", "{type: number, x-kubernetes-int-or-string: true}"}}},
      {"x-kubernetes-list-map-keys",
       {{"{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]}",
         "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [b]}"}}},
      {"x-kubernetes-list-type", {{"{type: array}", "{type: array, x-kubernetes-list-type: set}"}}},
      {"x-kubernetes-map-type", {{"{type: object}", "{type: object, x-kubernetes-map-type: atomic}"}}},
      {"x-kubernetes-preserve-unknown-fields",
       {{"{type: object, x-kubernetes-preserve-unknown-fields: true}", "{type: object}"}}},
      {"x-kubernetes-validations",
       {{"{type: string}", "{type: string, x-kubernetes-validations: [{rule: a}]}"}}},
      {"title", {}},
      {"description", {}},
      {"example", {}},
      {"externalDocs", {}},
      {"$ref", {}},
      {"$schema", {}},
      {"id", {}},
      {"additionalItems", {}},
      {"definitions", {}},
      {"dependencies", {}},
      {"patternProperties", {}},
      {"uniqueItems", {}}};
  for (const std::string_view keyword : keyword_names()) {
    INFO(keyword);
    REQUIRE(changes.contains(keyword));
    if (!changes.at(keyword)) continue;
    const Crd before = read_crd(widget_crd(Part::field, changes.at(keyword)->first));
    const Crd after = read_crd(widget_crd(Part::field, changes.at(keyword)->second));
    WorkMeter meter;
    Prover prover(meter);
    CHECK_FALSE(
        compare_schemas(before, before.versions[0], after, after.versions[0], prover).changes.empty());
    CHECK(compare_schemas(after, after.versions[0], after, after.versions[0], prover).changes.empty());
  }
}

TEST_CASE("a harmless change yields nothing and reads no object") {
  check_updates({
      {"{type: string, description: a}",
       "{type: string, description: b, title: c, example: d, format: password}", "a", ""},
      {"{type: string, enum: [a, b], maxLength: 1, pattern: a}",
       "{type: string, enum: [c, b, a], maxLength: 2, minLength: 0}", "a", ""},
      {"{type: integer}", "{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}", "1",
       ""},
      {"{type: string, oneOf: [{minLength: 2}, {maxLength: 0}]}",
       "{type: string, oneOf: [{maxLength: 0}, {minLength: 2}]}", "ab", ""},
      {"{type: object, properties: {a: {type: string}}}",
       "{type: object, properties: {a: {type: string, nullable: true},\n"
       " b: {type: object, required: [c], properties: {c: {type: string}}}}}",
       "{}", ""},
      {"{type: object, properties: {a: {type: string}}}",
       "{type: object, additionalProperties: {type: string}}", "{a: x}", ""},
      {"{type: integer, minimum: 5, multipleOf: 4}",
       "{type: integer, minimum: 0, exclusiveMinimum: true, multipleOf: 2}", "8", ""},
      {"{type: array, items: {type: string}}", "{x-kubernetes-preserve-unknown-fields: true}", "[a]", ""},
  });
}

TEST_CASE("every stored object has its own metadata, but an embedded one need not") {
  Scenario scenario;
  scenario.update(Part::root, "{type: object, properties: {a: {type: string}}}",
                  "{type: object, required: [metadata], properties: {a: {type: string}}}");
  CHECK(upgrade_findings(scenario).empty());
  constexpr std::string_view embedded =
      "type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true";
  scenario.update(Part::field, fmt::format("{{{}}}", embedded),
                  fmt::format("{{{}, required: [metadata]}}", embedded));
  CHECK(upgrade_findings(scenario) == "warning field-newly-required .spec.metadata");
}

TEST_CASE("only a value that somebody would miss is a loss") {
  constexpr std::string_view before =
      "{type: object, properties: {keep: {type: string}, a: {type: object, nullable: true, properties: {\n"
      " b: {x-kubernetes-preserve-unknown-fields: true}, c: {type: string, default: x}}}}}";
  constexpr std::string_view after = "{type: object, properties: {keep: {type: string}}}";
  constexpr std::string_view unharmed = "warning field-removed .spec.a";
  constexpr std::string_view harmed = "error field-removed .spec.a at .spec.a";
  constexpr std::string_view emptied = "warning field-removed .spec.a at .spec.a";
  check_updates({{before, after, "{keep: x, a: null}", unharmed},
                 {before, after, "{keep: x, a: {b: ''}}", emptied},
                 {before, after, "{keep: x, a: {b: []}}", emptied},
                 {before, after, "{keep: x, a: {c: x}}", emptied},
                 {before, after, "{keep: x, a: {never: stored}}", emptied},
                 {before, after, "{keep: x, a: {b: 0}}", harmed},
                 {before, after, "{keep: x, a: {b: false}}", harmed},
                 {before, after, "{keep: x, a: {c: z}}", harmed}});
}

TEST_CASE("an empty object is a loss where being there is its meaning") {
  const auto with_a = [](std::string_view schema, std::string_view beside = "") {
    return fmt::format("{{type: object, {} properties: {{keep: {{type: string}}, a: {}}}}}", beside, schema);
  };
  constexpr std::string_view roomy = "{type: object, properties: {b: {type: string}}}";
  constexpr std::string_view after = "{type: object, properties: {keep: {type: string}}}";
  constexpr std::string_view harmed = "error field-removed .spec.a at .spec.a";
  constexpr std::string_view emptied = "warning field-removed .spec.a at .spec.a";
  check_updates({
      {with_a(roomy), after, "{keep: x, a: {}}", emptied},
      {with_a(roomy), after, "{a: {}}", harmed},
      {with_a("{type: object}"), after, "{keep: x, a: {}}", harmed},
      {with_a("{type: object, default: {}}"), after, "{keep: x, a: {}}", "warning field-removed .spec.a"},
      {with_a(roomy, "anyOf: [{required: [a]}, {required: [keep]}],"), after, "{keep: x, a: {}}", harmed},
      {with_a(roomy, "anyOf: [{required: [keep]}],"), after, "{keep: x, a: {}}", emptied},
  });
}

TEST_CASE("harm is charged to the change that causes it") {
  check_updates({
      {"{type: object, additionalProperties: {type: array, items: {type: integer}}}",
       "{type: object, additionalProperties: {type: array, items: {type: integer, maximum: 1}}}",
       "{secret: [1, 2]}", "error constraint-tightened .spec.*[*] at .spec.secret[1]"},
      {"{type: string}", "{type: string, maxLength: 9, enum: [a]}", "b",
       "error enum-narrowed .spec at .spec, warning constraint-tightened .spec"},
      {"{type: object, minProperties: 1, properties: {a: {type: string}, b: {type: string}}}",
       "{type: object, minProperties: 1, properties: {b: {type: string, maxLength: 1}}}", "{a: ''}",
       "error field-removed .spec.a at .spec, warning constraint-tightened .spec.b"},
      // A count sees only its own members, whichever change comes first.
      {"{type: object, minProperties: 2, properties: {a: {type: object, properties: {x: {type: string}}}, z: "
       "{type: string}}}",
       "{type: object, minProperties: 2, properties: {a: {type: object}}}", "{a: {x: ''}, z: ''}",
       "error field-removed .spec.z at .spec, warning field-removed .spec.a.x"},
      // A combinator sees only the fields that it names.
      {"{type: object, oneOf: [{required: [b]}, {required: [c]}], properties: {a: {type: string}, b: {type: "
       "string}, c: {type: string}}}",
       "{type: object, oneOf: [{required: [b]}, {required: [c]}], properties: {a: {type: string, default: "
       "x}, b: {type: string}, c: {type: string, default: x}}}",
       "{b: x}", "error default-changed .spec.c at .spec, warning default-changed .spec.a"},
      // A changed constraint is not the cause if the old one would have failed too.
      {"{type: object, maxProperties: 2, properties: {z: {type: string}, a: {type: string}}}",
       "{type: object, maxProperties: 1, properties: {z: {type: string}, a: {type: string}, b: {type: "
       "string, default: x}, c: "
       "{type: string, default: x}}}",
       "{a: x}",
       "error default-changed .spec.b at .spec, error default-changed .spec.c at .spec, warning "
       "constraint-tightened .spec"},
      // Neither is enough alone, so waiving either leaves the other.
      {"{type: object, maxProperties: 2, properties: {z: {type: string}, a: {type: string}}}",
       "{type: object, maxProperties: 1, properties: {z: {type: string}, a: {type: string}, b: {type: "
       "string, default: x}}}",
       "{a: x}", "error constraint-tightened .spec at .spec, error default-changed .spec.b at .spec"},
      {"{type: object, properties: {a: {type: string}}}",
       "{type: object, allOf: [{properties: {a: {maxLength: 1}}}], properties: {a: {type: string, maxLength: "
       "9}}}",
       "{a: xx}", "error combinator-changed .spec at .spec.a, warning constraint-tightened .spec.a"},
      {"{type: object, required: [a], properties: {a: {type: string, nullable: true}}}",
       "{type: object, required: [a], properties: {a: {type: string}}}", "{a: null}",
       "error constraint-tightened .spec.a at .spec.a"},
      {"{type: object, additionalProperties: {type: object, properties: {r: {type: string}}}}",
       "{type: object, properties: {k: {type: object, required: [r], properties: {r: {type: string}}}}}",
       "{k: {}}", "error field-newly-required .spec.k.r at .spec.k.r, warning field-removed .spec.*"},
      {"{type: object, additionalProperties: {type: string}}",
       "{type: object, properties: {a: {type: string}}}", "{a: x, b: z}",
       "error field-removed .spec.* at .spec.b"},
      {"{type: object, additionalProperties: {type: object, properties: {a: {type: string}}}}",
       "{type: object, additionalProperties: true}", "{k: {a: x}}",
       "error field-removed .spec.*.a at .spec.k.a"},
      {"{type: object, properties: {a: {type: string}, z: {type: object, properties: {cpu: {type: "
       "string}}}}}",
       "{type: object, properties: {z: {type: object, additionalProperties: {type: integer}}}}",
       "{z: {cpu: x}}", "error field-retyped .spec.z.cpu at .spec.z.cpu, warning field-removed .spec.a"},
      {"{type: integer, maximum: 5}", "{type: integer, maximum: 3}", "7",
       "warning constraint-tightened .spec"},
      {"{type: integer, maximum: 5}", "{type: integer, maximum: 9223372036854775807}", "1",
       "error constraint-tightened .spec at .spec"},
  });
}

TEST_CASE("a default is a warning, until an object shows otherwise") {
  constexpr std::string_view before =
      "{type: object, additionalProperties: {type: object, properties: {a: {type: string}}}}";
  constexpr std::string_view after =
      "{type: object, additionalProperties: {type: object, properties: {a: {type: string, default: 1}}}}";
  check_updates({{before, after, "{k: {a: x}}", "warning default-changed .spec.*.a"},
                 {before, after, "{k: {}}", "error default-changed .spec.*.a at .spec.k.a"}});
  Scenario by_its_author;
  by_its_author.update(Part::field, before, after);
  by_its_author.options.origin = AnalysisOptions::Origin::manifest;
  by_its_author.options.objects = nullptr;
  CHECK(upgrade_findings(by_its_author) == "warning default-changed .spec.*.a");
}

TEST_CASE("a number's format harms objects only on a release that enforces it") {
  Scenario scenario;
  scenario.update(Part::field, "{type: integer, format: int64}", "{type: integer, format: int32}");
  scenario.store.add("{spec: 5000000000}");
  CHECK(upgrade_findings(scenario) == "warning constraint-tightened .spec");
  scenario.options.cluster = Release{36};
  CHECK(upgrade_findings(scenario) == "error constraint-tightened .spec at .spec");
}

TEST_CASE("an enum is compared by value and type, and the first few that it loses are named") {
  Scenario scenario;
  scenario.update(Part::field, "{x-kubernetes-int-or-string: true, enum: [1, '2', a, b, c, d, 3]}",
                  "{x-kubernetes-int-or-string: true, enum: [3, d, 2, '1']}");
  CHECK_THAT(scenario.verdict().findings.at(0).message,
             has_text(R"(the enum loses 1, "2", "a" and 2 more;)"));
}

TEST_CASE("very many violations, old or new, do not distort the verdict on another change") {
  const auto schema = [](int most_in_a, int most_in_z) {
    return fmt::format(
        "{{type: object, properties: {{a: {{type: array, items: {{type: integer, maximum: {}}}}}, z: {{type: "
        "integer, maximum: {}}}}}}}",
        most_in_a, most_in_z);
  };
  const std::string stored = fmt::format("{{z: 5, a: [{}]}}", fmt::join(std::vector(2000, 5), ","));
  check_updates(
      {{schema(9, 9), schema(0, 0), stored,
        "error constraint-tightened .spec.a[*] at .spec.a[0], error constraint-tightened .spec.z at .spec.z"},
       {schema(1, 1), schema(0, 0), stored,
        "warning constraint-tightened .spec.a[*], warning constraint-tightened .spec.z"},
       {schema(1, 9), schema(0, 0), stored,
        "error constraint-tightened .spec.z at .spec.z, warning constraint-tightened .spec.a[*]"}});
}

TEST_CASE("a value that is too costly to validate leaves only its own change unchecked") {
  const auto schema = [](std::string_view pattern_end, int most) {
    return fmt::format(
        "{{type: object, properties: {{blob: {{type: string, pattern: "
        "'^[a-z]{{0,1000}}[0-9]{{0,1000}}{}$'}}, "
        "size: {{type: integer, maximum: {}}}}}}}",
        pattern_end, most);
  };
  Scenario scenario;
  scenario.store.add(fmt::format("{{spec: {{size: 5, blob: {}}}}}", std::string(100'000, 'a')));
  scenario.store.add("{spec: {size: 5}}");
  scenario.update(Part::field, schema("x", 9), schema("x", 1));
  CHECK(scenario.verdict().findings.at(0).harmed_count == 2);
  CHECK_FALSE(scenario.verdict().findings.at(0).is_incomplete);

  scenario.update(Part::field, schema("x", 9), schema("y", 1));
  const Findings findings = scenario.verdict().findings;
  CHECK(findings.at(0).harmed_count == 2);
  CHECK_THAT(findings.at(1).message, has_text("1 of 2 stored widgets was not checked (prod/widget-1)"));
  CHECK(findings.at(1).severity == Severity::error);
  scenario.use_policy("unverified: deny");
  CHECK(scenario.verdict().findings.at(1).severity == Severity::error);
}

}  // namespace
}  // namespace crdgate::test
