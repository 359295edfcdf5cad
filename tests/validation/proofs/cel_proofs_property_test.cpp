#include <random>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/widgets.hpp"
#include "validation/changes/compare_schemas.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/stored_object.hpp"
#include "validation/proofs/cel_case_analysis.hpp"

namespace crdgate::test {
namespace {

/// Rules over the optional `a` and `b`, the required `kind`, a list, and the fields `c` and `z`, which are
/// new.
class RuleGenerator {
 public:
  std::string rule(bool knows_new_fields, int depth = 2) {
    const auto inner = [&] { return rule(knows_new_fields, depth - 1); };
    const std::size_t form = depth == 0 ? 0 : pick(6);
    if (form < 2) return atom(knows_new_fields);
    if (form == 2) return fmt::format("!({})", inner());
    const std::string left = inner();
    const std::string right = inner();
    if (form == 3) return fmt::format("({} ? {} : {})", atom(knows_new_fields), left, right);
    return fmt::format("({} {} {})", left, form == 4 ? "&&" : "||", right);
  }

  std::size_t pick(std::size_t count) { return engine_() % count; }

 private:
  std::string atom(bool knows_new_fields) {
    static const std::vector<std::string> atoms{
        "has(self.a)", "has(self.b)", "has(self.list)", "has(self.kind)", "has(oldSelf.a)", "self.a > 0",
        "self.a > 1", "self.a <= 1", "self.a != 1", "self.b == 2", "self.a < self.b", "self.a == oldSelf.a",
        "self.kind == 'A'", "self.kind != 'B'", "self.?a.orValue(1) == 1", "has(self.a) == has(self.b)",
        "size(self.list) > 1", "self.list.all(i, has(i.x))", "self.list.all(i, !has(i.x))",
        "self.list.exists(i, i.x > 0)", "[has(self.a), has(self.b)].exists_one(x, x)",
        // Only the new schema has the fields of the rest.
        "has(self.c)", "!has(self.c)", "self.c > 0", "!self.?c.hasValue()", "self.list.all(i, !has(i.z))",
        "(!has(self.list) || self.list.exists(i, !has(i.z)))",
        "(has(self.a) ? 1 : 0) + (has(self.b) ? 1 : 0) + (has(self.c) ? 1 : 0) == 1"};
    constexpr std::size_t of_new_fields = 7;
    return atoms[pick(atoms.size() - (knows_new_fields ? 0 : of_new_fields))];
  }

  std::mt19937 engine_{1};
};

/// The keywords that decide whether a field is there.
constexpr std::array presence_keywords{"", ", default: 1", ", default: 2", ", nullable: true",
                                       ", nullable: true, default: 1"};

/// `a_keywords` are more keywords for the field `a`.
Crd crd_with_rule(std::string_view rule, std::string_view new_field, std::string_view a_keywords = "") {
  return read_crd(
      widget_crd(Example::Part::field,
                 fmt::format(R"(
    type: object
    required: [kind]
    x-kubernetes-validations: [{{rule: "{}"}}]
    properties: {{
      kind: {{type: string, enum: [A, B]}}, a: {{type: integer{}}}, b: {{type: integer}}, {}
      list: {{type: array, maxItems: 2, items: {{type: object, properties: {{{} x: {{type: integer}}}}}}}}}})",
                             rule, a_keywords, new_field, new_field.empty() ? "" : "z: {type: integer},")));
}

std::vector<Value> every_kind_of_object() {
  std::vector<Value> objects;
  for (const auto* a : {"", "a: null,", "a: 0,", "a: 1,", "a: 2,"}) {
    for (const auto* b : {"", "b: 2,"}) {
      for (const auto* list : {"", "list: [],", "list: [{x: 1}, {}],"}) {
        for (const auto* kind : {"A", "B"})
          objects.push_back(yaml(fmt::format("{{spec: {{{}{}{} kind: {}}}}}", a, b, list, kind)));
      }
    }
  }
  return objects;
}

/// The evaluator, which the proofs are held against. The CRDs must outlive it.
struct Oracle {
  bool passes(Value object, const Crd& crd, Write write) {
    normalize_resource(object, crd, crd.versions[0], meter);
    ViolationSink sink;
    check_rules_for(write, object, crd.versions[0], validator, sink);
    REQUIRE(sink.found().unchecked.empty());
    return sink.found().violations.empty();
  }

  WorkMeter meter;
  Patterns patterns{meter};
  /// The last release that forgives nothing.
  Validator validator{Release{29}, patterns, meter};
  Prover prover{meter};
};

/// Whether the scan would run a CEL rule on the objects, and fail the update if it could not.
bool is_tried(const Change& change) {
  return change.risk != Risk::changes_behaviour && !change.cel_rules.empty();
}

TEST_CASE("a CEL rule that is called harmless refuses no object that the old one took") {
  const std::vector<Value> objects = every_kind_of_object();
  RuleGenerator generator;
  std::size_t proved = 0;
  std::size_t proved_with_other_keywords = 0;
  for (int round = 0; round < 2400; ++round) {
    const std::string other = generator.rule(true, round % 2 == 0 ? 2 : 0);
    // A guard is what a default makes it tempting to drop.
    const std::string old_rule = generator.pick(4) == 0 && other.find_first_of("cz") == std::string::npos
                                     ? fmt::format("!has(self.a) || {}", other)
                                     : generator.rule(false, 1);
    const std::string new_rule = generator.pick(3) == 0
                                     ? fmt::format("{} ? {} : {}", generator.rule(true, 0), old_rule, other)
                                     : other;
    const auto any_keywords = [&] {
      return presence_keywords.at(generator.pick(2) * generator.pick(presence_keywords.size()));
    };
    const std::string_view old_keywords = any_keywords();
    const std::string_view new_keywords = any_keywords();
    const Crd before = crd_with_rule(old_rule, "", old_keywords);
    const Crd after =
        crd_with_rule(new_rule, fmt::format("c: {{type: integer{}}},", any_keywords()), new_keywords);
    Oracle oracle;
    if (std::ranges::any_of(
            compare_schemas(before, before.versions[0], after, after.versions[0], oracle.prover).changes,
            is_tried))
      continue;
    ++proved;
    proved_with_other_keywords += old_keywords != new_keywords ? 1 : 0;
    INFO(old_rule << old_keywords << "  ->  " << new_rule << new_keywords);
    // An object that lacks `a` stands for one that was stored before `a` had its old default.
    CHECK(std::ranges::none_of(objects, [&](const Value& object) {
      const auto passes_both = [&](const Crd& crd) {
        return oracle.passes(object, crd, Write::restore) &&
               oracle.passes(object, crd, Write::metadata_update);
      };
      const bool could_be_stored = !object["spec"]["a"].is_null() || object["spec"].find("a") == nullptr ||
                                   old_keywords.find("nullable") != std::string_view::npos;
      const bool could_be_created = oracle.passes(object, before, Write::restore);
      return could_be_stored && ((could_be_created && !oracle.passes(object, after, Write::restore)) ||
                                 (passes_both(before) && !passes_both(after)));
    }));
  }
  CHECK(proved > 100);
  CHECK(proved_with_other_keywords > 20);
}

TEST_CASE("a CEL rule that is said to refuse every value does") {
  const std::vector<Value> objects = every_kind_of_object();
  RuleGenerator generator;
  std::size_t flagged = 0;
  for (int round = 0; round < 600; ++round) {
    const std::string first = generator.rule(false);
    const std::string rule = fmt::format("{} && {}", first, generator.rule(false));
    const Crd crd = crd_with_rule(rule, "");
    const PruningView spec = PruningView::root(crd.versions[0].schema.get(), true).member("spec").value();
    Oracle oracle;
    if (!cel::refuses_every_value(cel::ParsedRule(spec.schema().cel_rules.at(0)), spec,
                                  oracle.prover.budget()))
      continue;
    ++flagged;
    INFO(rule);
    CHECK(std::ranges::none_of(
        objects, [&](const Value& object) { return oracle.passes(object, crd, Write::metadata_update); }));
  }
  CHECK(flagged > 20);
}

}  // namespace
}  // namespace crdgate::test
