#include "validation/examples/examples.hpp"

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

using Effect = ExampleObject::Effect;

/// An author's check of a change of `.spec`. `.ci/slow examples` tries such examples on a real API server.
struct AuthorsCheck : Scenario {
  AuthorsCheck(std::string_view before, std::string_view after, std::span<const Value* const> samples = {}) {
    update(Example::Part::field, before, after);
    options.origin = AnalysisOptions::Origin::manifest;
    options.objects = nullptr;
    result = verdict();
    add_examples(result, samples, Release{34});
  }

  const Finding& error() const {
    REQUIRE(!result.findings.empty());
    REQUIRE(result.findings.front().severity == Severity::error);
    return result.findings.front();
  }

  const ExampleObject& example() const {
    INFO(error().message);
    REQUIRE(error().example);
    CHECK_FALSE(error().is_undecided);
    return *error().example;
  }

  Verdict result;
};

std::string with_field(std::string_view schema, std::string_view keywords = "") {
  return fmt::format("{{type: object, properties: {{a: {{{}}}, b: {{type: boolean}}}}, {}}}", schema,
                     keywords);
}

std::string rule_keyword(std::string_view rule) {
  return fmt::format(R"(x-kubernetes-validations: [{{rule: "{}"}}])", rule);
}

TEST_CASE("an example is the smallest object that the old schema takes and the new one refuses") {
  const std::tuple<std::string, std::string, std::string_view> cases[] = {
      {with_field("type: integer"), with_field("type: integer, maximum: 16"), "{a: 17}"},
      {with_field("type: string, enum: [A, B, C]"), with_field("type: string, enum: [A, C]"), "{a: B}"},
      {with_field("type: string, pattern: '^x+$'"), with_field("type: string, pattern: '^x+$', maxLength: 3"),
       "{a: xxxx}"},
      {with_field("type: string, format: ipv4"), with_field("type: string, format: ipv6"), "{a: 192.0.2.1}"},
      {with_field("type: boolean"), with_field("type: boolean", "required: [a]"), "{}"},
      {with_field("type: boolean", "required: [b]"),
       with_field("type: boolean", "required: [b], maxProperties: 1"), "{a: true, b: true}"},
      {with_field("type: integer", "oneOf: [{required: [a]}, {required: [b]}]"),
       with_field("type: integer", "oneOf: [{required: [a]}]"), "{b: true}"},
      {with_field("type: integer", rule_keyword("has(self.b)")),
       with_field("type: integer, minimum: 1", rule_keyword("has(self.b)")), "{a: 0, b: true}"},
      {with_field("type: string"),
       with_field("type: string", rule_keyword("!has(self.a) || self.a != 'root'")), "{a: root}"},
      {with_field("type: integer, default: 1", "required: [a]"), with_field("type: integer", "required: [a]"),
       "{}"},
  };
  for (const auto& [before, after, spec] : cases) {
    INFO(before << " -> " << after);
    const AuthorsCheck check(before, after);
    CHECK(check.example().effect == Effect::refused);
    CHECK(to_json(check.example().object["spec"]) == to_json(yaml(spec)));
    CHECK(check.example().object["metadata"]["name"].text() == "example");
  }
}

TEST_CASE("the example of a removal holds a value to lose, and the keys of the lists on its way") {
  const auto ports = [](std::string_view field) {
    return with_field(
        fmt::format(R"(type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id],
        items: {{type: object, properties: {{{} id: {{type: string, default: main}}}}}})",
                    field));
  };
  const AuthorsCheck check(ports("tls: {type: object, properties: {key: {type: integer}}},"), ports(""));
  CHECK(check.example().effect == Effect::pruned);
  CHECK(to_json(check.example().object["spec"]) == R"({"a":[{"id":"example","tls":{"key":1}}]})");
  CHECK(check.example().path == ".spec.a[0].tls");
}

TEST_CASE("a new immutability rule refuses an edit, and makes no object invalid") {
  const AuthorsCheck check(with_field("type: boolean"),
                           with_field("type: boolean, " + rule_keyword("self == oldSelf")));
  const ExampleObject& example = check.example();
  CHECK(example.effect == Effect::edit_refused);
  REQUIRE(example.update);
  CHECK(example.object["spec"]["a"] != example.update.value_or(Value())["spec"]["a"]);
  CHECK_THAT(check.error().message,
             has_text("edits that were allowed can be refused") && !has_text("invalid"));
}

TEST_CASE("with no example an error is undecided, until a sample that was never stored leads to one") {
  const std::string needle = rule_keyword("self % 9973 == 4242 && self > 100000");
  const std::string before = with_field("type: integer, " + needle);
  const std::string after = with_field("type: integer, maximum: 5, " + needle);
  Value sample = yaml(R"({apiVersion: example.com/v1, kind: Widget, metadata: {name: mine, labels: {a: b}},
                          spec: {a: 113945, b: true}})");
  const std::array<const Value*, 1> samples{&sample};
  CHECK(to_json(AuthorsCheck(before, after, samples).example().object) ==
        R"({"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"mine"},"spec":{"a":113945}})");

  sample.find("metadata")->set("uid", "1");
  const AuthorsCheck check(before, after, samples);
  CHECK(check.error().is_undecided);
  CHECK_FALSE(check.error().example);
  CHECK_THAT(check.error().message, has_text("could not be proved safe"));
}

TEST_CASE("a search that needs luck finds the same example each time") {
  const auto list = [](std::string_view keywords) {
    return with_field(fmt::format(R"(type: array, maxItems: 9, items: {{type: object, required: [kind], {},
        properties: {{kind: {{type: string, enum: [A, B, C]}}, c: {{type: integer}}}}}}, {})",
                                  rule_keyword("has(self.c) == (self.kind == 'C')"), keywords));
  };
  const std::string after = list(rule_keyword("self.filter(i, i.kind == 'C').size() <= 1"));
  for (int run = 0; run < 2; ++run) {
    CHECK(to_json(AuthorsCheck(list(""), after).example().object["spec"]["a"]) ==
          R"([{"c":1,"kind":"C"},{"c":1,"kind":"C"}])");
  }
}

TEST_CASE("a schema whose smallest object is vast is given up") {
  std::string vast = "type: integer";
  for (int level = 0; level < 6; ++level)
    vast = fmt::format("type: array, minItems: 5000, items: {{{}}}", vast);
  CHECK(AuthorsCheck(with_field(vast, "required: [a]"), with_field(vast, "required: [a, b]"))
            .error()
            .is_undecided);
}

}  // namespace
}  // namespace crdgate::test
