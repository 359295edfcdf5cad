// Further kinds of the faults that the rules' own examples show.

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

}  // namespace
}  // namespace crdgate::test
