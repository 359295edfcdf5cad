#include "tests/apiserver/differential/definitions.hpp"

#include <vector>

#include <fmt/format.h>

#include "tests/apiserver/differential/schemas.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"

namespace crdgate::test {
namespace {

/// Values for places outside the schema. `*` is any item of a list.
constexpr std::string_view changes = R"(
metadata/name: [widgets, Widgets.example.com, '']
metadata/generateName: [a, '']
metadata/namespace: [a, A_]
metadata/labels: [{a: b}, {a: 'b c'}, {A.io/b: c}, {a: 1}, {a: ~}, {a/b/c: d}]
metadata/annotations: [{A.io/b: c}, {'a b': c}, {a: true}]
metadata/finalizers: [[a.io/b], [plain], [orphan, foregroundDeletion], ['a b']]
metadata/ownerReferences: [[{}], [{apiVersion: v1, kind: A, name: a, uid: u}], [{apiVersion: a/, kind: A, name: a, uid: u}]]
metadata/creationTimestamp: [~, '', yesterday, '2024-01-01T00:00:00Z']
metadata/lables: [{}]
spec/group: ['', example, Example.com, a.k8s.io]
spec/scope: [Namespaced, Cluster, cluster, '']
spec/preserveUnknownFields: [true, false]
spec/version: [v1, v2, V1]
spec/names/kind: [widget, Gadget, a_b, 1A, A-B, WidgetList, Wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww]
spec/names/listKind: [Widget, widget, 'a b', '']
spec/names/singular: [widgets, Widget, '']
spec/names/shortNames: [[w, w], [W], [''], [1w], w]
spec/names/categories: [[all], [a.b]]
spec/versions: [[]]
spec/versions/*/name: [v1, v2, V1, '1', v1.0, latest]
spec/versions/*/served: [false, 'true']
spec/versions/*/storage: [true, false]
spec/versions/*/deprecated: [true]
spec/versions/*/deprecationWarning: ['', Use v2., "a\nb", "é\u00a0", "a\u200b"]
spec/versions/*/schema: [{}, {openAPIV3Schema: {}}, {openAPIV3Schema: {type: object}}]
spec/versions/*/subresources/status: [{}, {a: 1}, true]
spec/versions/*/subresources/scale: [{}, {specReplicasPath: .spec.a, statusReplicasPath: .status.a},
  {specReplicasPath: .spec, statusReplicasPath: .status.a}, {specReplicasPath: .spec.a, statusReplicasPath: .spec.a},
  {specReplicasPath: spec.a, statusReplicasPath: .status.a}]
spec/versions/*/subresources/scale/labelSelectorPath: ['', .spec.b, .status.b, .metadata.name]
spec/versions/*/additionalPrinterColumns/*/name: ['', 'a b']
spec/versions/*/additionalPrinterColumns/*/type: [date, object, '']
spec/versions/*/additionalPrinterColumns/*/format: [int32, date-time, name]
spec/versions/*/additionalPrinterColumns/*/jsonPath: ['', a, '.a[', .]
spec/versions/*/additionalPrinterColumns/*/priority: [-1, 3000000000, 1.5]
spec/versions/*/selectableFields: [[], [{}], [{jsonPath: .spec.a}], [{jsonPath: .spec.b}, {jsonPath: .spec.b}],
  [{jsonPath: .spec.a.b}], [{jsonPath: .metadata.name}], [{jsonPath: ".spec['c']"}], [{jsonPath: spec.c}]]
spec/conversion: [{}, {strategy: None}, {strategy: Webhook}, {strategy: none}, {strategy: None, webhook: {}}]
spec/conversion/strategy: [None, Webhook]
spec/conversion/webhook/conversionReviewVersions: [[], [v1, v1], [v2], [v2, v1beta1], [V1, v1]]
spec/conversion/webhook/clientConfig/caBundle: ['', Cg==, a, '!!!!']
spec/conversion/webhook/clientConfig: [{}, {url: 'https://127.0.0.1:1/a'}, {url: 'http://127.0.0.1'}, {url: ''},
  {url: 'HTTPS://127.0.0.1?'}, {url: 'https://u@127.0.0.1'}, {url: 'https://127.0.0.1/?a'}, {url: 'https://127.0.0.1#a'},
  {url: 'https:///a'}, {url: 'https://127.0.0.1:a'}, {url: 'https://127.0.0.1/%z'}]
spec/conversion/webhook/clientConfig/url: ['https://127.0.0.1']
spec/conversion/webhook/clientConfig/service/name: ['', 'A b']
spec/conversion/webhook/clientConfig/service/port: [0, 1, 65536]
spec/conversion/webhook/clientConfig/service/path: ['', /, a, /a/, /a//b, /A, /a.b/c-d]
status: [{}, {storedVersions: [v9]}, {other: 1}, {conditions: [{lastTransitionTime: now}]}]
)";

void collect_values(Value& value, std::vector<Value*>& all) {
  for (Value& item : value.items()) {
    all.push_back(&item);
    collect_values(item, all);
  }
  value.for_each_member([&](std::string_view key, Value& member) {
    all.push_back(&member);
    if (key != "openAPIV3Schema") collect_values(member, all);
  });
}

Value& reach(Dice& dice, Value& from, std::string_view path) {
  Value* here = &from;
  for (const std::string_view step : split(path, '/')) {
    if (step == "*") {
      here = here->items().empty() ? &here->push({}) : &here->items()[dice.below(here->items().size())];
    } else {
      here = here->find(step) != nullptr ? here->find(step) : &here->set(step, {});
    }
  }
  return *here;
}

std::string damage(Dice& dice, Value& crd) {
  std::vector<Value*> all;
  collect_values(*crd.find(dice.one_in(8) ? "metadata" : "spec"), all);
  if (all.empty()) return "nothing";
  Value& victim = *dice.pick(all);
  if (victim.members().empty() || dice.one_in(3)) {
    victim = dice.pick_from("[~, ~, '', a, 0, true, [], [~], {}]");
    return "overwrote a value with " + to_json(victim);
  }
  const std::string key = dice.pick(victim.members()).key;
  victim.erase(key);
  return "removed " + key;
}

void move_member(Value& from, std::string_view key, Value& to, std::string_view new_key) {
  Value moved = from[key];
  from.erase(key);
  if (!moved.is_null()) to.set(new_key, std::move(moved));
}

}  // namespace

Value widget_crd(const std::string& group, const Value& spec_schema) {
  Value crd = literal(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec: {scope: Cluster, names: {plural: widgets, kind: Widget}}
)");
  crd.set("metadata", {}).set("name", "widgets." + group);
  crd.find("spec")->set("group", group);
  Value& version =
      crd.find("spec")->set("versions", {}).push(literal("{name: v1, served: true, storage: true}"));
  version.set("schema", {})
      .set("openAPIV3Schema", literal("{type: object}"))
      .set("properties", {})
      .set("spec", spec_schema);
  return crd;
}

Value random_crd(Dice& dice, const std::string& group, Release release) {
  Value crd = widget_crd(group, random_object_schema(dice, 3));
  Value& version = reach(dice, crd, "spec/versions/*");
  if (dice.one_in(2)) {
    reach(dice, version, "schema/openAPIV3Schema/properties/metadata") = literal("{type: object}");
  }
  if (dice.one_in(2)) reach(dice, version, "subresources/status") = Value::object();
  if (dice.one_in(3)) {
    reach(dice, version, "subresources/scale") =
        literal("{specReplicasPath: .spec.a, statusReplicasPath: .status.a}");
  }
  if (dice.one_in(2)) {
    version.set("additionalPrinterColumns", literal("[{name: A, type: string, jsonPath: .spec.a}]"));
  }
  if (release >= Release{31} && dice.one_in(4)) {
    reach(dice, version, "schema/openAPIV3Schema/properties/colour") = literal("{type: string}");
    version.set("selectableFields", literal("[{jsonPath: .colour}]"));
  }
  if (dice.one_in(3)) {
    Value second = version;
    second.set("name", "v2");
    second.set("storage", false);
    reach(dice, crd, "spec/versions").push(std::move(second));
  }
  if (dice.one_in(2)) {
    reach(dice, crd, "spec/conversion") = literal(
        "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: "
        "a, name: b}}}}");
  }
  return crd;
}

Value as_v1beta1(Value crd) {
  crd.set("apiVersion", "apiextensions.k8s.io/v1beta1");
  Value& spec = *crd.find("spec");
  for (Value& version : spec.find("versions")->items()) {
    if (Value* columns = version.find("additionalPrinterColumns")) {
      for (Value& column : columns->items()) move_member(column, "jsonPath", column, "JSONPath");
    }
  }
  for (const std::string_view key : {"schema", "subresources", "additionalPrinterColumns"}) {
    for (std::size_t i = 0; i < spec["versions"].items().size(); ++i) {
      move_member(spec.find("versions")->items()[i], key, spec, key == "schema" ? "validation" : key);
    }
  }
  if (Value* conversion = spec.find("conversion")) {
    Value webhook = (*conversion)["webhook"];
    conversion->erase("webhook");
    move_member(webhook, "clientConfig", *conversion, "webhookClientConfig");
    move_member(webhook, "conversionReviewVersions", *conversion, "conversionReviewVersions");
    spec.set("preserveUnknownFields", false);
  }
  return crd;
}

std::string mutate_crd(Dice& dice, Value& crd) {
  const std::size_t roll = dice.below(10);
  if (roll == 0) return damage(dice, crd);
  if (roll < 4) {
    const Member& change = dice.pick(literal(changes).members());
    const Value& value = dice.pick(change.value.items());
    reach(dice, crd, change.key) = value;
    return fmt::format("set {}: {}", change.key, to_json(value));
  }
  const bool shared = crd["spec"].find("validation") != nullptr;
  return mutate_schema(
      dice,
      reach(dice, crd, shared ? "spec/validation/openAPIV3Schema" : "spec/versions/*/schema/openAPIV3Schema"),
      true);
}

}  // namespace crdgate::test
