#include "tests/apiserver/differential/schemas.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

constexpr std::string_view names = "[a, b, c, d, a, b, name, kind, apiVersion, metadata]";
constexpr std::string_view integers = "[0, 1, 1, 2, 3, 5, 10, -1, 65, 3000000000]";
constexpr std::string_view reals = "[0.5, 1.5, 2.5, 0.07, 19.99, -0.25, 2, 0]";
constexpr std::string_view strings = R"(['', a, a, b, ab, A, é, v1, '10', a b, 5m, 3 days, '2024-02-29',
  '2024-02-29T10:00:00Z', 192.0.2.1, '::1', 192.0.2.0/24, a@b.io, my-host, a.example.com, 'https://a.io/b', aGk=,
  01234567-89ab-4cde-a012-3456789abcde])";
constexpr std::string_view anything =
    "[1, 2.5, a, '', true, false, ~, [], [a, a], [1, {a: 1}], {}, {a: 1}, {b: {c: a}}, {a: ~}, {kind: A, "
    "apiVersion: v1}]";

/// What a working schema might say, by the type that it suits.
constexpr std::string_view plausible_keywords = R"(
any:
  nullable: [true]
  description: [Changed.]
  type: [string, integer, number, boolean, object]
  x-kubernetes-preserve-unknown-fields: [true]
string:
  format: [date, date-time, duration, ipv4, ipv6, cidr, email, hostname, uri, byte, uuid4, password, other]
  pattern: ['^a', '^[a-z]*$', '\d', '^.{0,2}$', '(?i)^a$', '^\pL+$']
  minLength: [0, 1, 2]
  maxLength: [1, 2, 10]
  enum: [[a], [a, b], [a, b, ab, A, ''], []]
  anyOf: [[{maxLength: 1}, {format: ipv4}], [{pattern: a}]]
  not: [{enum: [a]}]
integer: &numbers
  format: [int32, int64, float]
  minimum: [0, 1, 0.5, 2]
  maximum: [1, 2.5, 5, 100]
  exclusiveMinimum: [true]
  exclusiveMaximum: [true]
  multipleOf: [1, 2, 2.5, 0.5, 0.01]
  enum: [[1], [0, 1, 2], [1.5, 2]]
  oneOf: [[{minimum: 1}, {maximum: 2}]]
number: *numbers
boolean:
  enum: [[true]]
array:
  minItems: [1, 2]
  maxItems: [1, 2]
  x-kubernetes-list-type: [atomic, set, set]
  allOf: [[{maxItems: 2}]]
object:
  required: [[a], [b], [a, b], [d]]
  minProperties: [1, 2]
  maxProperties: [1, 2, 3]
  additionalProperties: [true, false, {type: string}, {type: integer, default: 1}]
  x-kubernetes-map-type: [atomic, granular]
  x-kubernetes-embedded-resource: [true]
  oneOf: [[{required: [a]}, {required: [b]}]]
  anyOf: [[{required: [a]}, {properties: {b: {maxLength: 1, maximum: 1}}}]]
  not: [{required: [c]}]
)";

constexpr std::string_view wild_keywords = R"(
type: ['', 'null', int, String, array, object, string, [string], ~]
$ref: ['', '#/a']
$schema: ['', 'http://json-schema.org/schema#']
id: ['', a]
title: ['', a]
description: ['', a, 1]
example: [1, {a: ~}]
externalDocs: [{}, {url: a}, {link: a}, a]
format: ['', uuid, int32, unknown, k8s-short-name]
additionalItems: [true, false, {}, 1]
additionalProperties: [true, false, {}, {type: string}, {type: string, default: 1}, {type: object, tpye: 1}, []]
dependencies: [{}, {a: [b]}, {a: {}}, {a: 1}, []]
definitions: [{}, {a: {}}, {a: 1}]
patternProperties: [{}, {a: {type: string}}]
items: [{}, {type: string}, [], [{type: string}], true, {type: string, nullable: true}, {type: object}]
properties: [{}, {a: {}}, {a: ~}, {metadata: {type: object}}, {kind: {type: integer}}, {name: {type: string}},
  {apiVersion: {type: string, default: v1}}, {kind: {type: string, default: a_b}},
  {metadata: {type: object, properties: {name: {type: string, default: a/b}}}},
  {metadata: {type: object, properties: {labels: {type: object, additionalProperties: {type: string, default: a}}}}},
  {metadata: {type: object, default: {labels: {'a b': c}}}}, {metadata: {type: object, default: {other: 1}}}]
required: [[], [a, a], [missing], true, [1], [~]]
enum: [[], [~], [1, a], a]
nullable: [true, false, 'true']
uniqueItems: [true, false]
exclusiveMinimum: [true, 1]
minimum: [-1, 1e19, '1']
maxLength: [-1, 0, 1.5]
minProperties: [0]
multipleOf: [0, -1]
pattern: ['', '(', 'a{1001}', '(?=a)', '\1', '[[:word:]]', '(?<n>a)', '(?P<n>a)(?P<n>b)', '\C', '\p{Greek}', '[\w-.]',
  'a**', '\Qa', '[z-a]', '\u0041', '(?i', '\_', '\8', 'a{2}{3}', 'a{,2}', '[[:a]', '\pX', '(?-)', 'a{99999999999}']
allOf: &branches [[], [{}], [~], [{type: string}], [{description: a}], [{default: 1}], [{nullable: true}],
  [{required: [a]}], [{properties: {a: {minimum: 1}}}], [{properties: {zz: {}}}], [{items: {minimum: 1}}],
  [{properties: {metadata: {}}}], [{additionalProperties: false}], [{additionalProperties: {}}], [{pattern: '('}],
  [{type: integer}, {type: string}], [{type: string}, {type: integer}], [{anyOf: [{type: integer}, {type: string}]}],
  [{x-kubernetes-list-type: atomic}], [{x-kubernetes-preserve-unknown-fields: true}], [{uniqueItems: true}], {}]
anyOf: *branches
oneOf: *branches
not: [{}, {type: string}, {not: {title: a}}, {properties: {zz: {}}}, []]
x-kubernetes-preserve-unknown-fields: [true, false]
x-kubernetes-embedded-resource: [true, false]
x-kubernetes-int-or-string: [true, false]
x-kubernetes-list-type: [atomic, set, map, '', Map]
x-kubernetes-list-map-keys: [[], [a], [name], [name, name], [name, b]]
x-kubernetes-map-type: [atomic, granular, '', set]
x-kubernetes-validations: [[], [{}], [{rule: 'true'}], [{rule: ' '}], [{rule: "true\n&& true"}],
  [{rule: 'true', message: "a\nb"}], [{rule: 'true', message: ' '}], [{rule: 'true', reason: Other}],
  [{rule: 'true', reason: FieldValueForbidden}], [{rule: 'true', fieldPath: .a}], [{rule: 'true', fieldPath: "['b'].a"}],
  [{rule: 'true', fieldPath: a}], [{rule: 'true', fieldPath: '.a[0]'}], [{rule: 'true', messageExpression: ' '}],
  [{rule: 'true', optionalOldSelf: false}], [{rule: 'true', mesage: a}]]
maxlength: [1]
)";

/// CEL rules that are true of some values and false of others, by the type that they suit. One may still not
/// compile at a given place, or cost too much there.
constexpr std::string_view plausible_rules = R"-(
any: [self == oldSelf, self == oldSelf, self != oldSelf, '!oldSelf.hasValue() || self == oldSelf.value()', oldSelf.hasValue()]
string: [size(self) < 3, self != 'a', size(self) >= size(oldSelf), self.startsWith(oldSelf), self > oldSelf.orValue('a'),
  int(self) > 1, "self.matches('^[a-z]+$')"]
integer: [self < 3, self >= oldSelf, self % 2 == 0, 10 / self > 1, self >= oldSelf.orValue(1)]
number: [self < 2.0, self <= oldSelf]
boolean: [self, self || !oldSelf]
array: [size(self) < 3, size(self) >= size(oldSelf), 'oldSelf.all(x, x in self)', 'self[1] == self[0]', size(self + oldSelf) < 4]
object: [has(self.a), has(self.a) == has(oldSelf.a), '!has(oldSelf.b) || has(self.b)', self.a == oldSelf.a, self.b == self.b,
  has(self.a) != has(self.c), size(self) < 2, "'a' in self", 'oldSelf.all(key, key in self)', has(self.status),
  '!has(oldSelf.status) || self.spec == oldSelf.spec', self.metadata.name != 'w1']
)-";

constexpr std::string_view rule_options = R"-(
message: [is wrong, ' has "quotes" ']
messageExpression: ["'made ' + 'up'", "''", "'is ' + string(self)", "'was ' + string(oldSelf)", string(1 / 0)]
reason: [FieldValueInvalid, FieldValueForbidden, FieldValueRequired, FieldValueDuplicate]
fieldPath: [.a, .b.a, "['c']", .spec]
)-";

Value random_schema(Dice& dice, int depth);

Value random_array_schema(Dice& dice, int depth) {
  Value schema = Value::object({{"type", "array"}});
  if (!dice.one_in(3)) {
    schema.set("items", random_schema(dice, depth - 1));
    return schema;
  }
  Value& items = schema.set("items", random_object_schema(dice, depth - 1));
  items.find("properties")->set("name", literal("{type: string}"));
  items.set("required", literal("[name]"));
  if (dice.one_in(3)) return schema;
  schema.set("x-kubernetes-list-type", "map");
  schema.set("x-kubernetes-list-map-keys", literal("[name]"));
  return schema;
}

Value random_schema(Dice& dice, int depth) {
  switch (depth > 0 ? dice.below(8) : 0) {
    case 1:
    case 2: return random_object_schema(dice, depth);
    case 3:
    case 4: return random_array_schema(dice, depth);
    case 5:
      return Value::object({{"type", "object"}, {"additionalProperties", random_schema(dice, depth - 1)}});
    default: break;
  }
  return dice.pick_from(R"([{type: string}, {type: string}, {type: string}, {type: integer}, {type: integer},
    {type: object, additionalProperties: {type: string}},
    {type: number}, {type: boolean}, {x-kubernetes-preserve-unknown-fields: true},
    {type: object, x-kubernetes-preserve-unknown-fields: true},
    {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true},
    {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}])");
}

/// For a key that is all the data, as in `nodeSelector: {infra: ""}`.
Value empty_value(Dice& dice, const Value& schema) {
  const std::string_view type = schema["type"].text();
  if (type == "string" || schema["x-kubernetes-int-or-string"].boolean()) return "";
  if (type == "array") return Value::array();
  if (type == "object") return Value::object();
  return type.empty() ? dice.pick_from("['', ~, [], {}, {a: ''}]") : random_value(dice, schema);
}

Value random_object(Dice& dice, const Value& schema) {
  Value object = Value::object();
  if (schema["x-kubernetes-embedded-resource"].boolean()) {
    object = dice.pick_from(
        R"([{apiVersion: v1, kind: A}, {apiVersion: a/v1, kind: A, metadata: {name: a, labels: {a: b}}},
      {apiVersion: v1, kind: A, metadata: {other: 1}}])");
  }
  for (const auto& [name, property] : schema["properties"].members()) {
    if (!dice.one_in(4)) object.set(name, random_value(dice, property));
  }
  for (const Value& name : schema["required"].items()) {
    if (object.find(name.text()) == nullptr) {
      object.set(name.text(), random_value(dice, schema["properties"][name.text()]));
    }
  }
  for (std::size_t extra = dice.below(3); extra > 0; --extra) {
    const std::string_view name = dice.pick_from(names).text();
    if (schema["properties"].find(name) == nullptr && object.find(name) == nullptr) {
      const Value& values = schema["additionalProperties"];
      object.set(name, dice.one_in(2) ? empty_value(dice, values) : random_value(dice, values));
    }
  }
  return object;
}

void collect_nodes(Value& schema, bool with_branches, std::vector<Value*>& nodes) {
  if (!schema.is_object()) return;
  nodes.push_back(&schema);
  schema.for_each_member([&](std::string_view key, Value& inner) {
    if (key == "items" || key == "additionalProperties" || (with_branches && key == "not")) {
      collect_nodes(inner, with_branches, nodes);
    } else if (with_branches && key.ends_with("Of")) {
      for (Value& branch : inner.items()) collect_nodes(branch, with_branches, nodes);
    } else if (key == "properties") {
      inner.for_each_member(
          [&](std::string_view, Value& property) { collect_nodes(property, with_branches, nodes); });
    }
  });
}

std::string set(Value& object, std::string_view key, Value value) {
  return fmt::format("set {}: {}", key, to_json(object.set(key, std::move(value))));
}

std::string set_from(Dice& dice, Value& node, const Value& keywords) {
  const Member& keyword = dice.pick(keywords.members());
  return set(node, keyword.key, dice.pick(keyword.value.items()));
}

std::string remove_member(Dice& dice, Value& object) {
  if (object.members().empty()) return "nothing";
  const std::string key = dice.pick(object.members()).key;
  object.erase(key);
  return "removed " + key;
}

}  // namespace

Value random_object_schema(Dice& dice, int depth) {
  Value schema = Value::object({{"type", "object"}});
  Value& properties = schema.set("properties", Value::object());
  for (const char* name : {"a", "b", "c"}) {
    if (!dice.one_in(4)) properties.set(name, random_schema(dice, depth - 1));
  }
  if (dice.one_in(8)) schema.set("x-kubernetes-preserve-unknown-fields", true);
  return schema;
}

Value random_value(Dice& dice, const Value& schema) {
  const std::string_view type = schema["type"].text();
  if (dice.one_in(schema["nullable"].boolean() ? 3 : 30)) return {};
  if (!schema["enum"].items().empty() && !dice.one_in(8)) return dice.pick(schema["enum"].items());
  if (schema["x-kubernetes-int-or-string"].boolean()) {
    return dice.pick_from(dice.one_in(2) ? integers : strings);
  }
  if (type == "string") return dice.pick_from(strings);
  if (type == "integer") return dice.pick_from(integers);
  if (type == "number") return dice.pick_from(reals);
  if (type == "boolean") return dice.one_in(2);
  if (type == "object") return random_object(dice, schema);
  if (type != "array") return dice.pick_from(anything);
  Value list = Value::array();
  for (std::size_t count = dice.below(4); count > 0; --count) list.push(random_value(dice, schema["items"]));
  return list;
}

void add_random_rule(Dice& dice, Value& root) {
  std::vector<Value*> nodes;
  collect_nodes(root, false, nodes);
  Value& node = *dice.pick(nodes);
  const Value& suited = literal(plausible_rules)[node["type"].text()];
  // At the root, `self == oldSelf` also compares `managedFields`, which hold the time of the write.
  const bool compares_whole = suited.is_null() || (&node != &root && dice.one_in(4));
  const Value& text = dice.pick((compares_whole ? literal(plausible_rules)["any"] : suited).items());
  Value rule = Value::object({{"rule", text}});
  if (text.text().find("Value(") != std::string_view::npos) rule.set("optionalOldSelf", true);
  for (std::size_t count = dice.below(3); count > 0; --count) set_from(dice, rule, literal(rule_options));
  node.set("x-kubernetes-validations", node["x-kubernetes-validations"]).push(std::move(rule));
}

Value edited_value(Dice& dice, Value value, const Value& schema) {
  if (!value.items().empty() && !dice.one_in(4)) {
    std::vector<Value> items(value.items().begin(), value.items().end());
    Value& item = items[dice.below(items.size())];
    switch (dice.below(6)) {
      case 0: items.pop_back(); break;
      case 1: items.push_back(item); break;
      case 2: items.push_back(random_value(dice, schema["items"])); break;
      case 3: std::ranges::reverse(items); break;
      default: item = edited_value(dice, item, schema["items"]);
    }
    return Value::array(std::move(items));
  }
  if (!value.is_object() || dice.one_in(8)) return random_value(dice, schema);
  const std::string key(value.members().empty() || dice.one_in(4) ? dice.pick_from(names).text()
                                                                  : dice.pick(value.members()).key);
  const Value* declared = schema["properties"].find(key);
  if (dice.one_in(6)) {
    value.erase(key);
  } else {
    value.set(key, edited_value(dice, value[key],
                                declared != nullptr ? *declared : schema["additionalProperties"]));
  }
  return value;
}

std::string mutate_schema(Dice& dice, Value& root, bool wild) {
  std::vector<Value*> nodes;
  collect_nodes(root, wild, nodes);
  if (nodes.empty()) return "nothing";
  Value& node = *dice.pick(nodes);
  if (wild && !dice.one_in(3)) return set_from(dice, node, literal(wild_keywords));

  Value* properties = node.find("properties");
  const Value& suited = literal(plausible_keywords)[node["type"].text()];
  switch (dice.below(10)) {
    case 0: return remove_member(dice, node);
    case 1: return remove_member(dice, properties != nullptr ? *properties : node);
    case 2: {
      const std::string_view name = dice.pick_from(names).text();
      return set(properties != nullptr ? *properties : node.set("properties", {}), name,
                 random_schema(dice, 1));
    }
    case 3: node = random_schema(dice, 1); return "replaced a node by " + to_json(node);
    case 4: return set(node, "default", random_value(dice, node));
    case 5: return set(node, "default", wild ? dice.pick_from(anything) : random_value(dice, node));
    case 6: return set_from(dice, node, literal(plausible_keywords)["any"]);
    default: return set_from(dice, node, suited.is_object() ? suited : literal(plausible_keywords)["string"]);
  }
}

}  // namespace crdgate::test
