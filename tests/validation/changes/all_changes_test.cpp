#include <map>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/changes/plan.hpp"

namespace crdgate::test {
namespace {

/// Each change as "KIND FIELD: TEXT", joined by newlines.
std::string all_changes(const Value& before, const Value& after) {
  WorkMeter meter;
  const Plan plan = plan_update(read_crd(before), read_crd(after), meter, {Detail::all_changes});
  Lines lines;
  for (const Change* change : plan.changes()) {
    CHECK(change->proof.has_value() == (change->risk == Risk::none));
    lines.push_back(fmt::format("{} {}: {}", change->id(), change->field, change->describe()));
  }
  return fmt::to_string(fmt::join(lines, "\n"));
}

TEST_CASE("adding, changing or removing any keyword is a change") {
  struct Values {
    std::string_view schema;
    std::string_view one;
    std::string_view other;
  };
  constexpr std::string_view text = "{type: string}";
  constexpr std::string_view number = "{type: integer, minimum: 0, maximum: 9}";
  constexpr std::string_view object = "{type: object, properties: {a: {type: string}, b: {type: string}}}";
  constexpr std::string_view list = "{type: array, items: {type: string}}";
  const std::map<std::string_view, Values> keywords{
      {"$ref", {text, "a", "b"}},
      {"$schema", {text, "a", "b"}},
      {"additionalItems", {list, "true", "false"}},
      {"additionalProperties", {"{type: object}", "true", "{type: string}"}},
      {"allOf", {object, "[{required: [a]}]", "[{required: [b]}]"}},
      {"anyOf", {object, "[{required: [a]}]", "[{required: [a]}, {required: [b]}]"}},
      {"default", {text, "a", "b"}},
      {"definitions", {text, "{a: {}}", "{b: {}}"}},
      {"dependencies", {object, "{a: [b]}", "{b: [a]}"}},
      {"description", {text, "a", "b"}},
      {"enum", {text, "[a]", "[a, b]"}},
      {"example", {text, "a", "b"}},
      {"exclusiveMaximum", {number, "true", "false"}},
      {"exclusiveMinimum", {number, "true", "false"}},
      {"externalDocs", {text, "{url: a}", "{url: b}"}},
      {"format", {text, "date", "password"}},
      {"id", {text, "a", "b"}},
      {"items", {"{type: array}", "{type: string}", "{type: integer}"}},
      {"maxItems", {list, "1", "2"}},
      {"maxLength", {text, "1", "2"}},
      {"maxProperties", {object, "2", "3"}},
      {"maximum", {"{type: integer}", "1", "2"}},
      {"minItems", {list, "0", "1"}},
      {"minLength", {text, "0", "1"}},
      {"minProperties", {object, "0", "1"}},
      {"minimum", {"{type: integer}", "1", "2"}},
      {"multipleOf", {number, "2", "4"}},
      {"not", {object, "{required: [a]}", "{required: [c]}"}},
      {"nullable", {text, "true", "false"}},
      {"oneOf", {object, "[{required: [a]}]", "[{required: [a]}, {required: [b]}]"}},
      {"pattern", {text, "a", "a|b"}},
      {"patternProperties", {object, "{a: {}}", "{b: {}}"}},
      {"properties", {"{type: object}", "{a: {type: string}}", "{b: {type: integer}}"}},
      {"required", {object, "[a]", "[b]"}},
      {"title", {text, "a", "b"}},
      {"type", {"{x-kubernetes-preserve-unknown-fields: true}", "integer", "number"}},
      {"uniqueItems", {list, "true", "false"}},
      {"x-kubernetes-embedded-resource", {object, "true", "false"}},
      {"x-kubernetes-int-or-string", {"{x-kubernetes-preserve-unknown-fields: true}", "true", "false"}},
      {"x-kubernetes-list-map-keys",
       {"{type: array, x-kubernetes-list-type: map, items: {type: object}}", "[a, b]", "[b, a]"}},
      {"x-kubernetes-list-type", {list, "atomic", "set"}},
      {"x-kubernetes-map-type", {object, "granular", "atomic"}},
      {"x-kubernetes-preserve-unknown-fields", {object, "true", "false"}},
      {"x-kubernetes-validations", {text, "[{rule: 'true', message: a}]", "[{rule: 'true', message: b}]"}}};
  for (const std::string_view keyword : keyword_names()) {
    INFO(keyword);
    REQUIRE(keywords.contains(keyword));
    const Values& values = keywords.at(keyword);
    const auto with = [&](std::string_view value) {
      return widget_crd(Example::Part::field,
                        fmt::format("{{'{}': {}, {}", keyword, value, values.schema.substr(1)));
    };
    const Value without = widget_crd(Example::Part::field, values.schema);
    CHECK_THAT(all_changes(without, with(values.one)), has_text(" .spec"));
    CHECK_THAT(all_changes(with(values.one), without), has_text(" .spec"));
    CHECK_THAT(all_changes(with(values.one), with(values.other)), has_text(" .spec"));
    CHECK_THAT(all_changes(with(values.other), with(values.one)), has_text(" .spec"));
    CHECK(all_changes(with(values.one), with(values.one)).empty());
  }
}

/// Gives each scalar at or below `part` another value in turn, and calls `visit` meanwhile.
void for_each_edit(Value& part, const Path& path, const std::function<void(const Path&)>& visit) {
  std::size_t index = 0;
  for (Value& item : part.items()) for_each_edit(item, path.index(index++), visit);
  for (const Member& member : part.members()) {
    if (member.key != "schema") for_each_edit(*part.find(member.key), path.key(member.key), visit);
  }
  if (part.is_array() || part.is_object()) return;
  const Value original = part;
  part = part.is_boolean()   ? Value(!part.boolean())
         : part.is_integer() ? Value(part.integer() + 1)
                             : Value(std::string(part.text()) + "AAAA");
  visit(path);
  part = original;
}

TEST_CASE("changing any field of spec is a change") {
  const Value original = widget_crd(Example::Part::spec, R"(
    preserveUnknownFields: false
    names: {singular: widget, listKind: WidgetList, shortNames: [wg], categories: [all]}
    conversion:
      strategy: Webhook
      webhook:
        conversionReviewVersions: [v1]
        clientConfig: {caBundle: QUFB, service: {namespace: a, name: b, path: /c, port: 443}}
    versions:
    - name: v1
      served: true
      storage: true
      deprecated: true
      deprecationWarning: Use v2.
      additionalPrinterColumns: [{name: A, type: string, format: byte, description: B, priority: 1, jsonPath: .spec.a}]
      selectableFields: [{jsonPath: .spec.a}]
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.pods}
      schema: {openAPIV3Schema: {type: object}}
  )");
  Value edited = original;
  std::size_t edits = 0;
  for_each_edit(*edited.find("spec"), Path(), [&](const Path& path) {
    INFO(path.str());
    ++edits;
    CHECK_FALSE(all_changes(original, edited).empty());
    CHECK_FALSE(all_changes(edited, original).empty());
  });
  CHECK(edits == 31);

  edited.find("spec")
      ->find("versions")
      ->items()
      .front()
      .find("subresources")
      ->erase(GENERATE("status", "scale"));
  CHECK_FALSE(all_changes(original, edited).empty());
  CHECK_FALSE(all_changes(edited, original).empty());
}

TEST_CASE("a harmless change says why it is harmless") {
  const auto& [before, after, proof] = GENERATE(table<std::string, std::string, Proof>(
      {{"{type: string, description: a}", "{type: string}", Proof::no_effect},
       {"{type: object, oneOf: [{required: [a]}]}", "{type: object}", Proof::loosened},
       {"{type: object}", "{type: object, properties: {a: {type: string}}}", Proof::new_field},
       {"{type: integer, enum: [1, 2]}", "{type: integer, enum: [1, 2], maximum: 5}", Proof::enumerated},
       {"{type: integer, allOf: [{maximum: 3}]}", "{type: integer, allOf: [{maximum: 3}], maximum: 5}",
        Proof::implied},
       {"{type: integer, anyOf: [{maximum: 1}, {maximum: 2}]}",
        "{type: integer, anyOf: [{maximum: 1}, {maximum: 2}], maximum: 5}", Proof::by_cases}}));
  WorkMeter meter;
  const Crd stored = read_crd(widget_crd(Example::Part::field, before));
  const Crd proposed = read_crd(widget_crd(Example::Part::field, after));
  const Plan plan = plan_update(stored, proposed, meter, {Detail::all_changes});
  REQUIRE(plan.changes().size() == 1);
  CHECK(plan.changes().front()->proof == proof);
  CHECK(plan_update(stored, proposed, meter).changes().empty());
}

}  // namespace
}  // namespace crdgate::test
