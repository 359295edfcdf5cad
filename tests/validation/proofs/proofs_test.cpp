#include <map>
#include <random>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/proofs/proof_families.hpp"
#include "tests/validation/updates.hpp"
#include "validation/changes/plan.hpp"
#include "validation/document/json.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate::test {
namespace {

enum class Placement { own, all_of, parents_all_of };

void append_branch(Value& schema, Value branch) {
  Value branches = schema["allOf"];
  branches.push(std::move(branch));
  schema.set("allOf", std::move(branches));
}

Value with_member(std::string_view name, Value schema) {
  Value properties;
  properties.set(name, std::move(schema));
  return Value::object({{"properties", std::move(properties)}});
}

/// The schema of a `.spec` whose only field is `x`.
Value spec_with(const Value& field) {
  Value spec = with_member("x", field);
  spec.set("type", "object");
  return spec;
}

void constrain(Value& spec, const Value& constraint, Placement placement) {
  Value& field = *spec.find("properties")->find("x");
  switch (placement) {
    case Placement::own: return merge_patch(field, constraint);
    case Placement::all_of: return append_branch(field, constraint);
    case Placement::parents_all_of: return append_branch(spec, with_member("x", constraint));
  }
}

Crd crd_with(const Value& spec, std::string_view scale = {}) {
  static const Value plain = widget_crd(Example::Part::field, "{}");
  Value manifest = plain;
  Value& version = manifest.find("spec")->find("versions")->items().front();
  version.find("schema")->find("openAPIV3Schema")->find("properties")->set("spec", spec);
  if (!scale.empty()) version.set("subresources", Value::object({{"scale", yaml(scale)}}));
  return read_crd(std::move(manifest));
}

bool is_called_harmless(const Crd& before, const Crd& after) {
  WorkMeter meter;
  const Plan plan = plan_update(before, after, meter);
  for (const PlannedScan& scan : plan.scans) {
    for (const Change& change : scan.pairs.front().diff.changes) {
      if (change.risk != Risk::changes_behaviour) return false;
    }
  }
  return true;
}

/// Stores values under one CRD and reads them under another, as an old and a new release do.
class Storage {
 public:
  /// Fails the test if an object is harmed. Returns how many could be stored.
  std::size_t require_no_harm(const Crd& before, const Crd& after, const Value& values) {
    std::size_t stored = store(before, after, Value::object());
    for (const Value& value : values.items()) stored += store(before, after, Value::object({{"x", value}}));
    return stored;
  }

 private:
  std::size_t store(const Crd& before, const Crd& after, const Value& spec) {
    Value object = Value::object({{"spec", spec}});
    normalize_resource(object, before, before.versions[0], meter_);
    Value updated = object;
    bool lost = false;
    normalize_resource(updated, after, after.versions[0], meter_,
                       [&](const Path&, const Value& dropped) { lost = lost || !dropped.is_null(); });
    bool was_valid = false;
    for (const Release release : {Release{34}, newest_release}) {
      Validator validator(release, patterns_, meter_);
      if (!validator.check_resource(object, before.versions[0]).violations.empty()) continue;
      was_valid = true;
      if (!lost && validator.check_resource(updated, after.versions[0]).violations.empty()) continue;
      FAIL(to_json(object) << " is harmed on " << release.str() << " from\n"
                           << to_json((*before.document)["spec"]["versions"]) << " to\n"
                           << to_json((*after.document)["spec"]["versions"]));
    }
    return was_valid ? 1 : 0;
  }

  WorkMeter meter_;
  Patterns patterns_{meter_};
};

/// Pairs each of a family's constraints with each, and moves each between all placements.
class FamilyCheck {
 public:
  explicit FamilyCheck(const Value& family) : family_(family), constraints_(family["constraints"].items()) {}

  /// How often a new constraint with each keyword was proved harmless.
  std::map<std::string, int> run() {
    for (const Value& was : constraints_) {
      for (const Value& is : constraints_) {
        check(was, Placement::all_of, is, Placement::own, nullptr);
        const Placement from = any_placement();
        const Placement to = any_placement();
        check(was, from, is, to,
              random_() % 3 == 0 ? &constraints_[random_() % constraints_.size()] : nullptr);
      }
      for (const Placement from : placements) {
        for (const Placement to : placements) check(was, from, was, to, nullptr);
      }
    }
    return proved_;
  }

 private:
  static constexpr std::array placements{Placement::own, Placement::all_of, Placement::parents_all_of};

  Placement any_placement() { return placements.at(random_() % placements.size()); }

  void check(const Value& was, Placement from, const Value& is, Placement to, const Value* shared) {
    Value old_spec = spec_with(family_["old"]);
    Value new_spec = spec_with(family_[family_["new"].is_null() ? "old" : "new"]);
    constrain(old_spec, was, from);
    constrain(new_spec, is, to);
    if (shared != nullptr) {
      const Placement placement = random_() % 2 == 0 ? Placement::all_of : Placement::parents_all_of;
      for (Value* spec : {&old_spec, &new_spec}) constrain(*spec, *shared, placement);
    }
    const Crd before = crd_with(old_spec);
    const Crd after = crd_with(new_spec);
    if (!has_valid_default(after) || !is_called_harmless(before, after)) return;
    // With no constraint in the old field's own schema, only a proof can have cleared the new one.
    const bool took_proof = from != Placement::own && to == Placement::own;
    if (storage_.require_no_harm(before, after, family_["values"]) < 2 || !took_proof) return;
    for (const Member& keyword : is.members()) ++proved_[keyword.key];
  }

  /// The server refuses a default that its own schema does not take.
  bool has_valid_default(const Crd& crd) {
    const Schema& field = *crd.versions[0].schema->property("spec")->property("x");
    return field.default_value == nullptr ||
           Validator(newest_release, patterns_, meter_).accepts(*field.default_value, field);
  }

  const Value& family_;
  std::span<const Value> constraints_;
  std::mt19937 random_{13};
  Storage storage_;
  WorkMeter meter_;
  Patterns patterns_{meter_};
  std::map<std::string, int> proved_;
};

TEST_CASE("no object is harmed by an update that is proved harmless", "[proofs]") {
  const Value families = yaml(proof_families);
  for (const Value& family : families.items()) {
    auto proved = FamilyCheck(family).run();
    for (const Value& keyword : family["proves"].items()) {
      INFO(keyword.text() << " of " << to_json(family["old"]));
      CHECK(proved[std::string(keyword.text())] > 0);
    }
  }
}

TEST_CASE("no object is harmed by a scale subresource that is proved harmless", "[proofs]") {
  const Value specs = yaml(R"([{type: object}, {type: object, x-kubernetes-preserve-unknown-fields: true},
    {type: object, properties: {x: {type: string}}}, {type: object, properties: {x: {type: string, nullable: true}}},
    {type: object, properties: {x: {type: integer, minimum: 0}}}, {type: object, properties: {x: {type: integer, maximum: 9}}},
    {type: object, properties: {x: {type: integer, minimum: 0, maximum: 9}}},
    {type: object, properties: {x: {type: number, minimum: 0, maximum: 9}}},
    {type: object, properties: {x: {type: integer, default: 1}}}, {type: object, properties: {x: {type: integer, default: -1}}},
    {type: object, properties: {x: {type: object, default: {n: -1}, properties: {n: {type: integer}}}}}])");
  const Value values = yaml("[null, a, -1, 0, 1.5, 9, 3000000000, {}, {n: -1}]");
  Storage storage;
  for (const std::string_view scale :
       {"{specReplicasPath: .spec.x}", "{specReplicasPath: .spec.x.n}", "{labelSelectorPath: .spec.x}"}) {
    int new_fields = 0;
    for (const Value& was : specs.items()) {
      for (const Value& is : specs.items()) {
        const Crd before = crd_with(was);
        const Crd after = crd_with(is, scale);
        if (!is_called_harmless(before, after)) continue;
        storage.require_no_harm(before, after, values);
        new_fields += was["properties"].is_null() && !is["properties"].is_null() ? 1 : 0;
      }
    }
    CHECK(new_fields > 0);
  }
  // A CRD that does not prune may hold anything in a field that it does not declare.
  Crd unpruned = crd_with(specs.items()[0]);
  Crd scaled = crd_with(specs.items()[0], "{specReplicasPath: .spec.x}");
  unpruned.preserve_unknown_fields = scaled.preserve_unknown_fields = true;
  CHECK_FALSE(is_called_harmless(unpruned, scaled));
  const Value& bounded = specs.items()[6];
  CHECK(is_called_harmless(crd_with(bounded), crd_with(bounded, "{specReplicasPath: .spec.x}")));
}

TEST_CASE("what the old schema implied yields nothing, and a near miss is tried", "[proofs]") {
  constexpr std::string_view one_of_two =
      "{type: object, properties: {a: {type: string}, b: {type: string}},\n"
      " oneOf: [{not: {anyOf: [{required: [a]}, {required: [b]}]}}, {required: [a]}, {required: [b]}]}";
  check_updates({
      {"{type: string, enum: [ab]}", "{type: string, enum: [ab], minLength: 2, pattern: b$}", "ab", ""},
      {"{type: string, enum: [ab]}", "{type: string, enum: [ab], minLength: 3, pattern: b$}", "ab",
       "error constraint-tightened .spec at .spec"},
      {"{type: string, pattern: '^[a-z]{1,63}$'}",
       "{type: string, pattern: '^[a-z-]+$', minLength: 1, maxLength: 63}", "a", ""},
      {"{type: integer, maximum: 10, exclusiveMaximum: true}", "{type: integer, maximum: 9}", "9", ""},
      {"{type: number, maximum: 10, exclusiveMaximum: true}", "{type: number, maximum: 9}", "9.5",
       "error constraint-tightened .spec at .spec"},
      {"{type: string, allOf: [{minLength: 1}, {pattern: a}]}", "{type: string, allOf: [{pattern: a}]}", "a",
       ""},
      {"{type: string, anyOf: [{pattern: a}, {pattern: b}]}",
       "{type: string, anyOf: [{pattern: a}, {pattern: c}, {pattern: b}]}", "a", ""},
      {one_of_two,
       "{type: object, properties: {a: {type: string}, b: {type: string}, c: {type: string}},\n"
       " oneOf: [{not: {anyOf: [{required: [a]}, {required: [b]}, {required: [c]}]}},\n"
       "         {required: [a]}, {required: [b]}, {required: [c]}]}",
       "{a: x}", ""},
  });
}

TEST_CASE("a default is an error only below a constraint that sees it", "[proofs]") {
  const auto is_harmless = [](std::string_view parent, std::string_view field) {
    Value before = spec_with(yaml("{type: object, properties: {a: {type: string, enum: [p, q]}}}"));
    merge_patch(before, yaml(parent));
    merge_patch(*before.find("properties")->find("x"), yaml(field));
    Value after = before;
    merge_patch(after, yaml("{properties: {x: {properties: {a: {default: p}}}}}"));
    return is_called_harmless(crd_with(before), crd_with(after));
  };
  CHECK(is_harmless("{}", "{}"));
  CHECK(is_harmless("{maxProperties: 1, oneOf: [{required: [x]}, {required: [z]}]}", "{minProperties: 1}"));
  CHECK(is_harmless("{}", "{not: {required: [b]}}"));
  CHECK_FALSE(is_harmless("{}", "{maxProperties: 0}"));
  CHECK_FALSE(is_harmless("{}", "{not: {required: [a]}}"));
  CHECK_FALSE(is_harmless("{not: {properties: {x: {required: [a]}}}}", "{}"));
}

TEST_CASE("a proof past the budget is given up, and the job's limits still apply", "[proofs]") {
  const auto union_of = [](int count) {
    Value spec = Value::object({{"type", "object"}});
    Value properties;
    Value branches;
    for (int i = 0; i < count; ++i) {
      const std::string name = fmt::format("f{}", i);
      properties.set(name, Value::object({{"type", "string"}}));
      branches.push(Value::object({{"required", Value::array({Value(name)})}}));
    }
    spec.set("properties", std::move(properties));
    spec.set("oneOf", std::move(branches));
    return crd_with(spec);
  };
  CHECK(is_called_harmless(union_of(50), union_of(51)));
  CHECK_FALSE(is_called_harmless(union_of(250), union_of(251)));
  int checks = 0;
  WorkMeter late({.expired = [&checks] { return ++checks > 5; }});
  CHECK_THROWS_AS(plan_update(union_of(50), union_of(51), late), JobStopped);
}

}  // namespace
}  // namespace crdgate::test
