#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/updates.hpp"
#include "validation/document/yaml.hpp"
#include "validation/impact/lost_values.hpp"

namespace crdgate::test {
namespace {

/// The schema of `a`, the member `a` before and after, and what is lost. "" is no member.
struct LossCase {
  std::string_view schema;
  std::string_view before;
  std::string_view after;
  std::string_view expected;
};

Value loss_yaml(std::string_view text) {
  return parse_documents(text).front().value;
}

std::string losses_in_words(const std::vector<LostValue>& losses) {
  std::string text;
  for (const auto& [path, loss, is_changed, field] : losses) {
    const char* what = loss == Loss::data ? "data" : loss == Loss::empty_object ? "empty" : "deprecated";
    text += fmt::format("{}{}{} {}", text.empty() ? "" : ", ", is_changed ? "changed " : "", what, path);
  }
  return text;
}

void check_losses_under(std::string_view top, std::initializer_list<LossCase> cases) {
  for (const auto& [schema, before, after, expected] : cases) {
    CAPTURE(schema, before, after);
    const Value document = loss_yaml(
        fmt::format("properties: {{{}: {{properties: {{a: {}, other: {{type: integer}}}}}}}}", top, schema));
    const auto object_with = [&](std::string_view member) {
      return loss_yaml(fmt::format("{}: {{other: 1{}{}}}", top, member.empty() ? "" : ", a: ", member));
    };
    const Schema root = read_schema(document);
    CHECK(losses_in_words(lost_values(object_with(before), object_with(after), &root)) == expected);
  }
}

TEST_CASE("a declared field that says nothing is no loss") {
  check_losses_under(
      "spec", {
                  {"{type: string}", "''", "", ""},
                  {"{type: string, nullable: true}", "null", "", ""},
                  {"{type: array}", "[]", "", ""},
                  {"{type: integer, default: 7}", "7", "", ""},
                  {"{properties: {b: {type: string}}}", "{b: ''}", "", "empty .spec.a"},
                  {"{type: integer}", "0", "", "data .spec.a"},
                  {"{type: boolean}", "false", "", "data .spec.a"},
                  {"{type: array}", "['']", "", "data .spec.a"},
                  {"{type: object}", "{}", "", "data .spec.a"},
                  {"{properties: {matchLabels: {type: object}}}", "{}", "", "data .spec.a"},
                  {"{type: integer}", "9007199254740993", "9007199254740992.0", "changed data .spec.a"},
              });
}

TEST_CASE("a label selector that gains a requirement has changed") {
  constexpr std::string_view selector =
      "{properties: {matchLabels: {additionalProperties: {type: string}}, matchExpressions: {type: array}}}";
  check_losses_under(
      "spec", {
                  {selector, "{}", "{matchLabels: {a: b}}", "changed data .spec.a"},
                  {selector, "{matchLabels: {a: b}}", "{matchLabels: {a: b}, matchExpressions: [{key: c}]}",
                   "changed data .spec.a"},
                  {selector, "{}", "{matchLabels: {}, matchExpressions: []}", ""},
                  {"{properties: {size: {type: integer}}}", "{}", "{size: 1}", ""},
              });
}

TEST_CASE("a key that the user chose is data, whatever its value") {
  check_losses_under(
      "spec",
      {
          {"{additionalProperties: {type: string}}", "{role: ''}", "", "data .spec.a"},
          {"{additionalProperties: {type: string}}", "{role: ''}", "{}", "data .spec.a.role"},
          {"{additionalProperties: {type: string, default: x}}", "{role: x}", "{}", "data .spec.a.role"},
          {"{additionalProperties: {type: string, nullable: true}}", "{role: null}", "", "data .spec.a"},
          {"{x-kubernetes-preserve-unknown-fields: true}", "{b: {c: []}}", "{b: {}}", "data .spec.a.b.c"},
          {"{properties: {b: {properties: {c: {additionalProperties: true}}}}}", "{b: {c: {d: {}}}}", "",
           "data .spec.a"},
          {"{additionalProperties: {type: string}}", "{}", "", "empty .spec.a"},
          {"{additionalProperties: {type: string}, default: {role: ''}}", "{role: ''}", "", ""},
          {"{additionalProperties: {properties: {c: {type: string}}}}", "{b: {c: ''}}", "{b: {}}", ""},
          {"{x-kubernetes-preserve-unknown-fields: true, properties: {b: {type: string}}}", "{b: ''}", "{}",
           ""},
      });
  check_updates(
      {{"{type: object, properties: {a: {type: object, additionalProperties: {type: string}}, b: {type: string}}}",
        "{type: object, properties: {b: {type: string}}}", "{a: {role: ''}, b: x}",
        "error field-removed .spec.a at .spec.a"}});
}

TEST_CASE("deprecation lessens a loss only under status") {
  constexpr std::string_view old_member = "{properties: {b: {description: Deprecated.}, c: {type: string}}}";
  constexpr std::string_view old_items =
      "{items: {properties: {b: {description: Deprecated.}, c: {type: string}}}}";
  check_losses_under("status", {
                                   {"{type: string}", "x", "", "data .status.a"},
                                   {"{description: 'Deprecated: use b.'}", "x", "", "deprecated .status.a"},
                                   {"{description: 'Deprecated: use b.'}", "''", "", ""},
                                   {"{description: A is deprecated., additionalProperties: true}", "{b: 1}",
                                    "{}", "deprecated .status.a.b"},
                                   {"{description: B is deprecated.}", "x", "", "data .status.a"},
                                   {old_member, "{b: x, c: ''}", "", "deprecated .status.a"},
                                   {old_member, "{b: x, c: x}", "", "data .status.a"},
                                   {old_items, "[{b: x}]", "", "deprecated .status.a"},
                                   {old_items, "[{b: x}, {c: x}]", "", "data .status.a"},
                               });
  check_losses_under("spec", {{"{description: 'Deprecated: use b.'}", "x", "", "data .spec.a"}});
}

TEST_CASE("a changed value is lost, and an added one is not") {
  constexpr std::string_view keyed = "{x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k]}";
  check_losses_under(
      "spec", {
                  {"{type: integer, default: 7}", "3650", "7", "changed data .spec.a"},
                  {"{type: integer, default: 7}", "7", "9", "changed data .spec.a"},
                  {"{type: string}", "''", "x", "changed data .spec.a"},
                  {"{x-kubernetes-int-or-string: true}", "1", "'1'", "changed data .spec.a"},
                  {"{type: integer}", "9007199254740993", "9007199254740992", "changed data .spec.a"},
                  {"{type: number}", "2.0", "2", ""},
                  {"{type: string}", "", "x", ""},
                  {"{type: array}", "[a, b]", "[b, a]", "changed data .spec.a[0], changed data .spec.a[1]"},
                  {"{type: array}", "[a]", "[a, b]", "changed data .spec.a"},
                  {"{type: array}", "[{b: 1}]", "[{b: 1, c: 2}]", ""},
                  {"{x-kubernetes-list-type: set}", "[a, b]", "[c, b, a]", ""},
                  {"{x-kubernetes-list-type: set}", "[a, '']", "[a]", "data .spec.a[1]"},
                  {keyed, "[{k: a, v: 1}, {k: b, v: 2}]", "[{k: c}, {k: b, v: 2}, {k: a, v: 1}]", ""},
                  {keyed, "[{k: a, v: 1}, {k: b, v: 2}]", "[{k: b, v: 1}]",
                   "data .spec.a[0], changed data .spec.a[1].v"},
                  {keyed, "[{k: a, v: 1}, {k: a, v: 2}]", "[{k: a, v: 1}]", "data .spec.a[1]"},
              });
}

TEST_CASE("of a resource's metadata, only what clients write can be lost") {
  const Value before = loss_yaml(
      "{apiVersion: a/v1, metadata: {generation: 1, labels: {a: ''}, annotations: {b: x}, finalizers: [c, d]}}");
  const Value kept = loss_yaml(
      "{apiVersion: a/v2, metadata: {generation: 2, labels: {a: '', e: x}, annotations: {b: x}, finalizers: [d, e, c]}}");
  const Value stripped = loss_yaml("{metadata: {annotations: {b: z}, finalizers: [d]}}");
  CHECK(losses_in_words(lost_values(before, kept, nullptr)).empty());
  CHECK(losses_in_words(lost_values(before, stripped, nullptr)) ==
        "changed data .metadata.annotations.b, data .metadata.finalizers[0], data .metadata.labels");
}

}  // namespace
}  // namespace crdgate::test
