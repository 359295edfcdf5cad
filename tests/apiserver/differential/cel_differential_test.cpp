// Random CEL rules, compiled, priced and run by crdgate and by a real API server. CRDGATE_SEED is the first
// rule's seed, and CRDGATE_CEL_RULES the number of rules.

#include <map>
#include <vector>

#include <fmt/format.h>

#include "tests/apiserver/control_plane.hpp"
#include "tests/apiserver/differential/cel_rules.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/cel_fixture.hpp"
#include "tests/support/widgets.hpp"
#include "validation/cel/cost.hpp"
#include "validation/cel/evaluator.hpp"
#include "validation/document/json.hpp"
#include "validation/model/crd.hpp"

namespace crdgate::test {
namespace {

/// With many more, the refusal can be longer than the client reads.
constexpr std::size_t rules_in_request = 15;

/// crdgate's side.
struct CelOracle {
  cel::Program compile(std::string_view text, cel::Kind result = cel::Kind::boolean) {
    return cel::compile(text, {types.of(schema)}, result, {release}, patterns, meter);
  }

  cel::Outcome run(const cel::Program& program) {
    return cel::Evaluator(release, patterns, meter).run(program, value, nullptr);
  }

  Release release = control_plane().release();
  Value document = yaml(cel_fixture_schema);
  Value value = yaml(cel_fixture_value);
  Schema schema = read_schema(document);
  WorkMeter meter;
  Patterns patterns{meter};
  cel::SchemaTypes types{release};
};

struct RuleCase {
  std::uint64_t seed;
  std::string rule;
  std::string predicted;
  std::string detail;
};

Value crd_with_rules(Value schema, const std::vector<RuleCase>& cases, const std::string& group) {
  Value rules = Value::array();
  for (const RuleCase& one : cases) {
    rules.push(Value::object({{"rule", one.rule}, {"message", fmt::format("<{}>", one.seed)}}));
  }
  schema.set("x-kubernetes-validations", std::move(rules));
  Value crd = widget_crd(Example::Part::field, to_json(schema));
  crd.find("metadata")->set("name", "widgets." + group);
  crd.find("spec")->set("group", group);
  return crd;
}

/// The field and the message of each reason for which a dry run of a create is refused.
std::vector<std::pair<std::string, std::string>> causes_of_refusal(const std::string& collection,
                                                                   const Value& object) {
  std::vector<std::pair<std::string, std::string>> causes;
  try {
    control_plane().client().create(collection + "?dryRun=All", object, soon());
  } catch (const ClusterError& error) {
    INFO(error.what() << "\n" << to_json(object));
    REQUIRE_FALSE(error.status["details"]["causes"].items().empty());
    for (const Value& cause : error.status["details"]["causes"].items()) {
      causes.emplace_back(cause["field"].text(), cause["message"].text());
    }
  }
  return causes;
}

void compare_case(const RuleCase& one, std::string_view observed, std::string_view message) {
  INFO(fmt::format("seed {}: {}\ncrdgate: {}\nserver: {}", one.seed, one.rule, one.detail, message));
  CHECK(one.predicted == observed);
}

void compare_compilation(const Value& schema, const std::vector<RuleCase>& cases) {
  const auto causes = causes_of_refusal(crds_path, crd_with_rules(schema, cases, "priced.example.com"));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    const auto cause = std::ranges::find_if(causes, [&](const auto& one) {
      return one.first.ends_with(fmt::format("[{}].rule", i)) &&
             one.second.find("contributed to") == std::string::npos;
    });
    if (cause == causes.end()) {
      compare_case(cases[i], "accepted", "");
    } else {
      compare_case(cases[i], cause->second.starts_with("Forbidden") ? "too costly" : "refused",
                   cause->second);
    }
  }
}

TEST_CASE("a random CEL rule compiles as in the API server, and costs the same to the unit",
          "[differential][cel]") {
  if (control_plane().release() < Release{25}) return;
  const Seeds seeds("CRDGATE_CEL_RULES", 300);
  CelOracle oracle;
  std::map<std::string, std::uint64_t> tally;
  Value schema = oracle.document;
  std::vector<RuleCase> cases;
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    Dice dice(seed);
    const std::string rule = random_cel(dice, 'b');
    try {
      const std::uint64_t cost = cel::estimate_cost(oracle.compile(rule), oracle.release);
      const bool can_be_padded = cost <= cel::expression_cost_limit - 2;
      ++tally[can_be_padded ? "at the boundary" : "too costly"];
      if (!can_be_padded) cases.push_back({seed, rule, "too costly", fmt::to_string(cost)});
      // Looking through a list costs 2 and its maxItems, which brings the rule to the limit, or 1 past it.
      for (std::uint64_t excess = 0; can_be_padded && excess < 2; ++excess) {
        const std::string pad = fmt::format("pad{}", cases.size());
        schema.find("properties")
            ->set(pad, literal("{type: array, items: {type: integer}}"))
            .set("maxItems", cel::expression_cost_limit - cost - 2 + excess);
        cases.push_back({seed, fmt::format("({}) && 0 in self.{}", rule, pad),
                         excess == 0 ? "accepted" : "too costly", fmt::to_string(cost)});
      }
    } catch (const cel::CompileError& error) {
      ++tally["refused"];
      cases.push_back({seed, rule, "refused", error.what()});
    }
    if (cases.size() >= 2 * rules_in_request) compare_compilation(schema, std::exchange(cases, {}));
  }
  if (!cases.empty()) compare_compilation(schema, cases);
  fmt::print("{} rules: {} at the boundary, {} too costly, {} refused\n", seeds.count,
             tally["at the boundary"], tally["too costly"], tally["refused"]);
  CHECK(tally["at the boundary"] >= seeds.count / 4);
}

/// A rule that holds if the server gets the value that crdgate gets.
std::string rule_on_value(Dice& dice, CelOracle& oracle) {
  const char type = dice.pick(std::string_view("bbbiiudsssDt"));
  std::string expression = random_cel(dice, type);
  if (type == 'b') return expression;
  const cel::Outcome outcome =
      oracle.run(oracle.compile(fmt::format("string({})", expression), cel::Kind::string));
  return fmt::format("string({}) == {}", expression,
                     to_json(Value(outcome.status == cel::Outcome::Status::ok ? outcome.text : "")));
}

void compare_evaluation(const CelOracle& oracle, const std::vector<RuleCase>& cases) {
  const std::string group = fmt::format("run-{}.example.com", cases.front().seed);
  control_plane().create_object(crd_with_rules(oracle.document, cases, group));
  const Value widget = Value::object({{"apiVersion", group + "/v1"},
                                      {"kind", "Widget"},
                                      {"metadata", Value::object({{"name", "sample"}})},
                                      {"spec", oracle.value}});
  const auto causes = causes_of_refusal(fmt::format("/apis/{}/v1/namespaces/default/widgets", group), widget);
  for (const RuleCase& one : cases) {
    const std::string mark = fmt::format("<{}>", one.seed);
    const auto cause =
        std::ranges::find_if(causes, [&](const auto& found) { return found.second.ends_with(mark); });
    if (cause == causes.end()) {
      compare_case(one, "true", "");
    } else {
      compare_case(one, cause->second.ends_with("rule: " + mark) ? "error" : "false", cause->second);
      INFO(fmt::format("seed {}: {}", one.seed, one.rule));
      if (one.predicted == "error")
        CHECK_THAT(cause->second, has_text(one.detail + " evaluating") || has_text(one.detail + "': call"));
    }
  }
  control_plane().client().call({.method = "DELETE", .path = fmt::format("{}/widgets.{}", crds_path, group)},
                                soon());
}

TEST_CASE("a random CEL rule gives what it gives in the API server", "[differential][cel]") {
  if (control_plane().release() < Release{29}) return;
  const Seeds seeds("CRDGATE_CEL_RULES", 300);
  CelOracle oracle;
  std::map<std::string, std::uint64_t> tally;
  std::vector<RuleCase> cases;
  for (std::uint64_t seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    Dice dice(seed);
    try {
      const std::string rule = dice.one_in(5) ? random_parsing(dice) : rule_on_value(dice, oracle);
      const cel::Program program = oracle.compile(rule);
      if (cel::estimate_cost(program, oracle.release) > cel::expression_cost_limit / 10) continue;
      const cel::Outcome outcome = oracle.run(program);
      const bool is_true = outcome.status == cel::Outcome::Status::ok;
      const char* result = is_true                                            ? "true"
                           : outcome.status == cel::Outcome::Status::is_false ? "false"
                                                                              : "error";
      ++tally[result];
      cases.push_back({seed, rule, result, outcome.server_words});
    } catch (const cel::CompileError&) {
      continue;
    }
    if (cases.size() == 6 * rules_in_request) compare_evaluation(oracle, std::exchange(cases, {}));
  }
  if (!cases.empty()) compare_evaluation(oracle, cases);
  fmt::print("rules that ran: {} true, {} false, {} errors\n", tally["true"], tally["false"], tally["error"]);
  CHECK(std::min({tally["true"], tally["false"], tally["error"]}) >= seeds.count / 50);
}

}  // namespace
}  // namespace crdgate::test
