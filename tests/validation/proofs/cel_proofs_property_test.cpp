#include <deque>
#include <random>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/support/widgets.hpp"
#include "validation/changes/compare_schemas.hpp"
#include "validation/document/text.hpp"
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

  /// The last release that forgives nothing.
  Release release{29};
  WorkMeter meter{Limits()};
  Patterns patterns{meter};
  Validator validator{release, patterns, meter};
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

/// Rules that are alike enough to follow from each other often, and objects that tell them apart.
struct RuleFamily {
  /// The keywords of `.spec`, before and after the update.
  std::string_view old_keywords;
  std::string_view new_keywords;
  /// Each alternative of each `<{a;b}>` gives a rule, or the `.spec` of an object that the old keywords
  /// allow.
  std::vector<std::string> rules;
  std::string objects;
};

std::vector<std::string> expansions_of(const std::string& text) {
  const std::size_t close = text.find("}>");
  if (close == std::string::npos) return {text};
  const std::size_t open = text.rfind("<{", close);
  std::vector<std::string> all;
  for (const std::string_view choice :
       split(std::string_view(text).substr(open + 2, close - open - 2), ';')) {
    for (std::string& one : expansions_of(text.substr(0, open).append(choice).append(text, close + 2)))
      if (std::ranges::count(all, one) == 0) all.push_back(std::move(one));
  }
  return all;
}

Crd crd_with_rules(std::string_view keywords, const std::vector<std::string>& rules) {
  return read_crd(widget_crd(
      Example::Part::field, fmt::format(R"({{type: object, {}, x-kubernetes-validations: [{{rule: "{}"}}]}})",
                                        keywords, fmt::join(rules, R"("}, {rule: ")"))));
}

std::vector<const CelRule*> rules_to_try(const Crd& before, const Crd& after) {
  WorkMeter meter;
  Prover prover(meter);
  std::vector<const CelRule*> rules;
  for (const Change& change :
       compare_schemas(before, before.versions[0], after, after.versions[0], prover).changes) {
    if (is_tried(change)) rules.push_back(change.cel_rules.front());
  }
  return rules;
}

/// Replaces each rule of the family by each other, and holds each proof against the evaluator. Returns how
/// many replacements were proved harmless.
std::size_t check_replacements(const RuleFamily& family) {
  struct Member {
    std::string rule;
    Crd before;
    Crd after;
    std::vector<bool> passes;
  };
  const std::vector<std::string> specs = expansions_of(family.objects);
  std::vector<Value> objects;
  objects.reserve(specs.size());
  for (const std::string& spec : specs) objects.push_back(yaml(fmt::format("{{spec: {{{}}}}}", spec)));
  std::deque<Member> members;
  for (const std::string& pattern : family.rules) {
    for (const std::string& rule : expansions_of(pattern)) {
      Member& member = members.emplace_back(Member{rule,
                                                   crd_with_rules(family.old_keywords, {rule}),
                                                   crd_with_rules(family.new_keywords, {rule}),
                                                   {}});
      INFO(rule);
      Oracle oracle{Release{34}};
      for (const Value& object : objects)
        member.passes.push_back(oracle.passes(object, member.after, Write::restore));
    }
  }

  std::size_t proved = 0;
  for (const Member& was : members) {
    for (const Member& is : members) {
      if (&was == &is || !rules_to_try(was.before, is.after).empty()) continue;
      ++proved;
      for (std::size_t i = 0; i < objects.size(); ++i) {
        if (was.passes[i] && !is.passes[i])
          FAIL(was.rule << "  ->  " << is.rule << "  refuses  " << specs[i]);
      }
    }
  }
  return proved;
}

TEST_CASE(
    "a rule that is proved by the old enum and bounds, or by a list that grows, refuses no old object") {
  const RuleFamily family{
      .old_keywords = R"(required: [kind], properties: {kind: {type: string, enum: [A, B]},
          name: {type: string, minLength: 1, maxLength: 2}, count: {type: integer, minimum: 0, maximum: 2}})",
      .new_keywords = R"(required: [kind], properties: {kind: {type: string, enum: [A, B, C]},
          name: {type: string, maxLength: 3}, count: {type: integer, minimum: -1, maximum: 3}})",
      .rules = {"self.kind != '<{A;B;C}>' || has(self.name)",
                "<{;!}>(self.kind in [<{'A';'A', 'C';'A', 'B'}>])",
                "<{;!has(self.name) || }>self.name != '<{;a;ab;abc}>'",
                "<{;!}>(self.name<{;.lowerAscii()}> in [<{'a';'a', 'ab'}>])",
                "<{;!has(self.count) || }><{0;1;2}> <{<;>=}> self.count",
                "<{;!}>(self.count in [<{0;0, 1;0, 1, 2}>])", "size(self.name) <{> 1;< 3;< 2}>"},
      .objects =
          "<{;name: a,;name: A,;name: ab,;name: zz,}> <{;count: 0,;count: 1,;count: 2,}> kind: <{A;B}>"};
  CHECK(check_replacements(family) > 400);
}

TEST_CASE("a rule that is proved inside a loop, or with its variable renamed, refuses no old object") {
  constexpr std::string_view keywords = R"(required: [other], properties: {
      list: {type: array, maxItems: 3, items: {type: object, properties: {x: {type: integer}}}},
      other: {type: array, maxItems: 3, items: {type: object, properties: {x: {type: integer}}}}})";
  RuleFamily family{
      .old_keywords = keywords,
      .new_keywords = keywords,
      .rules =
          {"<{;!}>self.list.<{all;exists;exists_one}>(i, <{has(i.x);i.x > 0;i.x > 1}>)",
           "self.<{list;other}>.<{all;exists}>(j, <{j.x > 0;j.x % 2 == 0;!has(j.x) || j.x % 2 == 0}>)",
           "size(self.list.filter(i, i.x > <{0;1}>)) <{== 0;> 0;> 1}>", "size(self.list) <{> 0;< 2}>",
           "size(self.list) > 0 && self.list.all(i, <{i.x > 0;i.x % 2 == 0}>)",
           "self.other.all(i, i.x > 1) || self.other.all(i, i.x <= 1) || self.other.exists(i, !has(i.x))",
           "self.other.all(i, i.x % 2 == 0) || self.other.all(i, i.x % 2 != 0)"},
      .objects =
          "<{;list: [],;list: [<{{};{x: 0};{x: 1};{x: 2}}><{;, {};, {x: 1};, {x: 2}}>],}> "
          "other: [<{;{};{x: 1};{x: 2};{x: 1}, {x: 2}}>]"};
  CHECK(check_replacements(family) > 60);

  family.rules = {"self.list.<{all;exists}>(i, self.<{list;other}>.all(j, <{i.x < j.x;j.x < i.x}>))",
                  "self.list.all(j, self.other.<{all;exists}>(i, <{i.x < j.x;j.x < i.x}>))",
                  "self.list.all(i, self.other.all(<{i;j}>, i.x > 1))",
                  "self.list.all(i, self.other.exists(j, i.x == j.x))",
                  "self.list.all(i, self.list.all(k, self.other.exists(j, i.x == j.x && k.x == j.x)))",
                  "self.list.map(<{i;j}>, self.other.map(<{i;j}>, 1)) == [[1]]",
                  "self.list.map(i, self.other.map(j, <{i;j}>.x)) == [[1]]"};
  CHECK(check_replacements(family) > 10);
}

TEST_CASE("a rule that is proved of a map, or of values that may be of any type, refuses no old object") {
  constexpr std::string_view keywords = R"(required: [any, flags, map], properties: {
      any: {x-kubernetes-int-or-string: true, maxLength: 5},
      flags: {type: array, maxItems: 2, items: {type: boolean, nullable: true}},
      map: {type: object, maxProperties: 2, additionalProperties: {type: string, maxLength: 1}}})";
  const RuleFamily family{
      .old_keywords = keywords,
      .new_keywords = keywords,
      .rules = {"self.map.<{all;exists}>(<{k;k, v;v, k}>, k<{ in ['a'<{;, 'b';, 'z'}>];.startsWith('a')}>)",
                "self.flags.all(f, <{f;f == true;f != false;f || !f}>)", "self.any <{== true;!= false}>",
                "<{;!}>(self.any in ['a'<{;, 'ab'}>])", "size(self.any) <{>= 0;> 1}>"},
      .objects = "any: <{1;a;ab}>, flags: [<{;true;false;null}>], map: {<{;a: a;a: z;z: a;a: b, b: a}>}"};
  CHECK(check_replacements(family) > 12);
}

TEST_CASE("a rule that is proved by a required key, or by an optional that is empty, refuses no old object") {
  constexpr std::string_view old_fields = R"(
      map: {type: object, required: [a], additionalProperties: {type: string, maxLength: 1}},
      old: {type: object, properties: {mode: {type: string, maxLength: 1}}})";
  const std::string old_keywords = fmt::format("properties: {{{}}}", old_fields);
  const std::string new_keywords = fmt::format(
      "properties: {{{}, fresh: {{type: object, properties: {{mode: {{type: string}}}}}}}}", old_fields);
  const RuleFamily family{
      .old_keywords = old_keywords,
      .new_keywords = new_keywords,
      .rules = {"true", "<{;!has(self.map) || }><{;!}>has(self.map.<{a;b}>)",
                "<{;!}>has(self.?<{old;fresh}>.mode)",
                "self.?<{old;fresh}>.mode.orValue('<{;a}>') <{==;!=}> 'a'",
                "<{;!}>self.?map.<{a;b}>.hasValue()"},
      .objects = "<{;map: {a: a},;map: {a: a, b: b},}> <{;old: {};old: {mode: a};old: {mode: b}}>"};
  CHECK(check_replacements(family) > 150);
}

TEST_CASE("of many rules that change at once, exactly those that refuse an old object are tried") {
  constexpr std::size_t count = 12;
  std::string fields;
  for (std::size_t i = 0; i < count; ++i) fields += fmt::format("f{}: {{type: integer, default: 0}}, ", i);
  const std::string keywords = fmt::format("properties: {{{}}}", fields);
  std::mt19937 engine(1);
  for (int round = 0; round < 15; ++round) {
    std::vector<std::string> old_rules;
    std::vector<std::string> new_rules;
    for (std::size_t i = 0; i < count; ++i) {
      // A create skips a transition rule, so nothing follows from one.
      old_rules.push_back(fmt::format("self.f{} <= 2{}", i, engine() % 6 == 0 ? " && has(oldSelf.f0)" : ""));
      new_rules.push_back(fmt::format("self.f{} < {}", i, engine() % 6 == 0 ? 2 : 3));
    }
    std::ranges::shuffle(old_rules, engine);
    const Crd before = crd_with_rules(keywords, old_rules);
    const Crd after = crd_with_rules(keywords, new_rules);
    const std::vector<const CelRule*> tried = rules_to_try(before, after);
    Oracle oracle;
    for (std::size_t i = 0; i < count; ++i) {
      const bool is_harmful = std::ranges::any_of(std::array{2, 3}, [&](int number) {
        const Value object = yaml(fmt::format("{{spec: {{f{}: {}}}}}", i, number));
        return oracle.passes(object, before, Write::restore) && !oracle.passes(object, after, Write::restore);
      });
      INFO(fmt::format("{}  ->  {}", fmt::join(old_rules, ", "), new_rules[i]));
      CHECK(std::ranges::count(tried, new_rules[i], &CelRule::rule) == (is_harmful ? 1 : 0));
    }
  }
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
