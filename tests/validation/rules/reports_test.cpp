// Further kinds of the faults that the rules' own examples show.

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"

namespace crdgate::test {
namespace {

Lines faults_in_manifest(Example::Part part, std::string_view fragment, std::optional<Release> target = {}) {
  Scenario scenario;
  scenario.options.origin = AnalysisOptions::Origin::manifest;
  scenario.options.target = target;
  scenario.create(part, fragment);
  return scenario.summary();
}

Lines faults_in_field(std::string_view schema, std::optional<Release> target = {}) {
  return faults_in_manifest(Example::Part::field, schema, target);
}

TEST_CASE("a bound outside its format is an error only where 1.36 is known to run") {
  constexpr std::string_view schema = "{type: integer, format: int32, minimum: -4294967295}";
  CHECK(faults_in_field(schema) == Lines{"warning bound-outside-format .spec"});
  CHECK(faults_in_field(schema, Release{35}) == Lines{"warning bound-outside-format .spec"});
  CHECK(faults_in_field(schema, Release{36}) == Lines{"error bound-outside-format .spec"});
  Scenario in_cluster;
  in_cluster.options.cluster = Release{36};
  in_cluster.use_policy("kubeVersion: '1.30'");
  in_cluster.create(Example::Part::field, schema);
  CHECK(in_cluster.summary() == Lines{"error bound-outside-format .spec"});
}

TEST_CASE("from 1.36 an example counts where only a type is allowed") {
  constexpr std::string_view port =
      "{x-kubernetes-int-or-string: true, anyOf: [{type: integer, example: 80}, {type: string}]}";
  constexpr std::string_view root =
      "{type: object, properties: {metadata: {type: object, externalDocs: {url: a}}}}";
  CHECK(faults_in_field(port, Release{35}).empty());
  CHECK(faults_in_field(port, Release{36}) == Lines{"error structure-in-combinator .spec"});
  CHECK(faults_in_manifest(Example::Part::root, root, Release{35}).empty());
  CHECK(faults_in_manifest(Example::Part::root, root, Release{36}) ==
        Lines{"error root-metadata-restricted .metadata"});
}

TEST_CASE("the branches of an allOf can leave a field no value") {
  CHECK(faults_in_field("{type: string, allOf: [{enum: [a]}, {enum: [b]}]}") ==
        Lines{"error enum-unsatisfiable .spec"});
  CHECK(faults_in_field("{type: string, allOf: [{enum: [a, b]}, {enum: [b]}]}").empty());
  CHECK(faults_in_field("{type: integer, allOf: [{minimum: 5}, {maximum: 4}]}") ==
        Lines{"warning combinator-unsatisfiable .spec"});
  CHECK(faults_in_field("{type: integer, allOf: [{minimum: 5}, {maximum: 5}]}").empty());
  CHECK(
      faults_in_field(
          "{type: string, maxLength: 3, anyOf: [{minLength: 4}, {allOf: [{minLength: 2}, {maxLength: 1}]}]}") ==
      Lines{"warning combinator-unsatisfiable .spec"});
  CHECK(faults_in_field("{type: string, maxLength: 3, anyOf: [{minLength: 4}, {minLength: 3}]}").empty());
  CHECK(faults_in_field("{x-kubernetes-int-or-string: true, not: {not: {minLength: 2, maxLength: 1}}}")
            .empty());
}

TEST_CASE("an empty list in a schema is not stored, but one in a default is") {
  CHECK(faults_in_field("{type: object, required: [], properties: {a: {type: string}}}") ==
        Lines{"warning empty-list-not-stored .spec"});
  CHECK(faults_in_field("{type: array, items: {type: string}, default: []}").empty());
}

TEST_CASE("items on an object and properties on a list have no effect") {
  CHECK(faults_in_field("{type: object, properties: {a: {type: string}}, items: {type: string}}") ==
        Lines{"warning keyword-ignored .spec"});
  CHECK(faults_in_field("{type: array, properties: {a: {type: string}}, items: {type: string}}") ==
        Lines{"warning keyword-ignored .spec"});
}

TEST_CASE("a field that v1 has moved gets its new place as the fix, and an unknown extension no far guess") {
  const auto fix_for = [](Example::Part part, std::string_view fragment) {
    Scenario scenario;
    scenario.options.origin = AnalysisOptions::Origin::manifest;
    scenario.create(part, fragment);
    return scenario.verdict().findings.at(0).fix;
  };
  CHECK(fix_for(Example::Part::spec, "{subresources: {status: {}}}") ==
        "In v1 it goes under each of spec.versions.");
  CHECK(fix_for(Example::Part::field, "{type: string, x-kubernetes-patch-strategy: merge}") == "Remove it.");
}

TEST_CASE("a column can read only the metadata that exists") {
  const auto faults_with = [](const std::string& path) {
    return faults_in_manifest(
        Example::Part::version,
        "{additionalPrinterColumns: [{name: A, type: string, jsonPath: " + path + "}]}");
  };
  CHECK(faults_with(".metadata.creationTimeStamp") ==
        Lines{"warning column-path-undeclared .metadata.creationTimeStamp"});
  CHECK(faults_with(".metadata.labels.anything").empty());
}

TEST_CASE("a column on a label needs a backslash before each dot of the key") {
  Scenario scenario;
  scenario.create(
      Example::Part::version,
      "{additionalPrinterColumns: [{name: A, type: string, jsonPath: .metadata.labels.app.example.com/team}]}");
  CHECK_THAT(scenario.verdict().findings.at(0).fix, has_text(R"(.metadata.labels.app\.example\.com/team)"));
  scenario.create(
      Example::Part::version,
      R"({additionalPrinterColumns: [{name: A, type: string, jsonPath: '.metadata.labels.app\.example\.com/team'}]})");
  CHECK(scenario.summary().empty());
}

TEST_CASE("a block that is indented one level too far is one error") {
  CHECK(faults_in_manifest(Example::Part::crd, "{metadata: {spec: {group: example.com}}, spec: null}") ==
        Lines{"error unknown-field metadata.spec"});
  constexpr std::string_view below_names =
      "{versions: null, names: {versions: [{name: v1, served: true, storage: true}]}}";
  CHECK(faults_in_manifest(Example::Part::spec, below_names) ==
        Lines{"error unknown-field spec.names.versions"});
  // With `versions` in its place too, the other one is only unknown, and hides nothing.
  CHECK(faults_in_manifest(Example::Part::spec, "{scope: null, names: {versions: []}}").size() == 2);
}

TEST_CASE("an empty object that means something by being there is not said to lose values") {
  const auto faults_with = [](std::string_view more_fields, std::string_view more_keywords) {
    return faults_in_field("{type: object, properties: {gzip: {type: object}, " + std::string(more_fields) +
                           "}, " + std::string(more_keywords) + "}");
  };
  CHECK(faults_with("", "") == Lines{"warning object-prunes-everything .spec.gzip"});
  CHECK(faults_with("type: {type: string, enum: [Zstd]}", "") ==
        Lines{"warning object-prunes-everything .spec.gzip"});
  CHECK(faults_with("type: {type: string, enum: [Gzip]}", "").empty());
  CHECK(faults_with("level: {type: integer}", "maxProperties: 1").empty());
  CHECK(faults_with("level: {type: integer}", "oneOf: [{required: [gzip]}, {required: [level]}]").empty());
  CHECK(faults_with("level: {type: integer}",
                    "x-kubernetes-validations: [{rule: has(self.gzip) != has(self.level)}]")
            .empty());
}

TEST_CASE("one of several optional objects is a marker, except directly in spec") {
  const auto below_spec = [](std::string_view sibling, std::string_view keywords) {
    return faults_in_field(fmt::format(
        "{{type: object, properties: {{auth: {{type: object, {} properties: {{insecure: {{type: object}}, {}}}}}}}}}",
        keywords, sibling));
  };
  constexpr std::string_view tls = "tls: {type: object, properties: {ca: {type: string}}}";
  const Lines flagged{"warning object-prunes-everything .spec.auth.insecure"};
  CHECK(below_spec(tls, "").empty());
  CHECK(below_spec(tls, "required: [tls],") == flagged);
  CHECK(below_spec("user: {type: string}", "") == flagged);
  CHECK(faults_in_field(fmt::format("{{type: object, properties: {{values: {{type: object}}, {}}}}}", tls)) ==
        Lines{"warning object-prunes-everything .spec.values"});
}

TEST_CASE("an empty struct that kubebuilder scaffolds is not said to lose values") {
  const auto faults_with = [](std::string_view annotation, std::string_view description) {
    return faults_in_manifest(
        Example::Part::crd,
        fmt::format(
            "{{metadata: {{annotations: {{{}: v0.19.0}}}}, spec: {{versions: [{{name: v1, served: true, "
            "storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {{type: object, "
            "description: {}}}}}}}}}}}]}}}}",
            annotation, description));
  };
  constexpr std::string_view generator = "controller-gen.kubebuilder.io/version";
  constexpr std::string_view scaffold = "WidgetSpec defines the desired state of Widget";
  CHECK(faults_with(generator, scaffold).empty());
  CHECK(faults_with(generator, "Any settings") == Lines{"warning object-prunes-everything .spec"});
  CHECK(faults_with("other", scaffold) == Lines{"warning object-prunes-everything .spec"});
}

TEST_CASE("a part of a schema that is indented too far is one error, whose fix says so") {
  const auto fix_for = [](std::string_view properties) {
    Scenario scenario;
    scenario.options.origin = AnalysisOptions::Origin::manifest;
    scenario.create(Example::Part::field, fmt::format("{{type: object, properties: {{{}}}}}", properties));
    const Findings findings = scenario.verdict().findings;
    REQUIRE(std::ranges::count(findings, Severity::error, &Finding::severity) == 1);
    return std::ranges::find(findings, Severity::error, &Finding::severity)->fix;
  };
  CHECK_THAT(fix_for("a: {type: string, b: {type: string}}"), has_text("indentation"));
  CHECK_THAT(fix_for("a: {type: string}, required: [a]"), has_text("indentation"));
  CHECK(fix_for("a: {type: string, measure: {name: metre}}") == "Remove it.");
  CHECK(fix_for("a: [string]") == "Write it as an object.");
}

TEST_CASE("a template's empty metadata gets controller-gen's option as its fix") {
  Scenario scenario;
  scenario.create(Example::Part::field, "{type: object, properties: {metadata: {type: object}}}");
  CHECK_THAT(scenario.verdict().findings.at(0).fix, has_text("generateEmbeddedObjectMeta"));
}

TEST_CASE("a version is not said to lack a field that it declares") {
  const auto messages_with = [](const std::string& stored, const std::string& served) {
    Scenario scenario;
    const std::string head = "served: true, schema: {openAPIV3Schema: {type: object, properties: {a: ";
    scenario.create(Example::Part::spec, "{versions: [{name: v1, storage: true, " + head + stored +
                                             "}}}}, {name: v2, " + head + served + "}}}}]}");
    std::string messages;
    for (const Finding& finding : scenario.verdict().findings)
      messages += finding.field + ": " + finding.message + '\n';
    return messages;
  };
  CHECK_THAT(messages_with("{type: string}", "{type: integer}"),
             has_text("has another type") && !has_text("cannot hold"));
  CHECK_THAT(messages_with("{type: object, x-kubernetes-preserve-unknown-fields: true}",
                           "{type: object, properties: {b: {type: string}}}"),
             has_text(".a: \"v2\" keeps only a part") && !has_text(".a.b"));
  CHECK_THAT(messages_with("{type: object, properties: {b: {type: string}, c: {type: string}}}",
                           "{type: object, properties: {b: {type: string}}}"),
             has_text(".a.c: \"v2\" cannot hold this field"));
}

TEST_CASE("self == oldSelf over a nullable field is a warning before 1.34") {
  const auto faults_with = [](const std::string& rule, int minor) {
    return faults_in_field(
        "{type: object, required: [a, b], x-kubernetes-validations: [{rule: " + rule +
            "}], properties: {b: {type: string, nullable: true},"
            " a: {type: array, maxItems: 9, items: {type: object, properties: {c: {type: integer, nullable: true}}}}}}",
        Release{minor});
  };
  CHECK(faults_with("oldSelf.a == self.a", 33) == Lines{"warning cel-immutable-with-null .spec"});
  CHECK(faults_with("oldSelf.a == self.a", 34).empty());
  CHECK(faults_with("size(oldSelf.a) == size(self.a)", 33).empty());
}

TEST_CASE("from 1.37 a set of objects is a warning") {
  constexpr std::string_view set =
      "{type: array, x-kubernetes-list-type: set, items: {type: object, x-kubernetes-map-type: atomic, properties: {a: {type: string}}}}";
  CHECK(faults_in_field(set, Release{37}) == Lines{"warning set-of-objects .spec"});
  CHECK(faults_in_field(set, Release{36}).empty());
}

TEST_CASE("a pattern in a branch of an int-or-string gets its right place as the fix") {
  Scenario scenario;
  scenario.create(
      Example::Part::field,
      "{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string, pattern: ^a$}]}");
  CHECK_THAT(scenario.verdict().findings.at(0).fix, has_text("beside the anyOf"));
  CHECK(faults_in_field(
            "{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: ^a$}")
            .empty());
}

}  // namespace
}  // namespace crdgate::test
