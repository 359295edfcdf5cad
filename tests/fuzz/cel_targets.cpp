#include <algorithm>
#include <stdexcept>

#include "tests/fuzz/targets.hpp"
#include "tests/support/cel_fixture.hpp"
#include "validation/cel/cost.hpp"
#include "validation/cel/evaluator.hpp"
#include "validation/cel/parser.hpp"
#include "validation/document/encoding.hpp"
#include "validation/document/scalar_position.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"
#include "validation/model/crd.hpp"
#include "validation/rules/cel_budget.hpp"

namespace crdgate::test {
namespace {

void promise(bool holds, const char* what) {
  if (!holds) throw std::logic_error(what);
}

/// What one input is compiled in. Its work is cut short by count, so that a run can be repeated.
struct CelJob {
  explicit CelJob(Release target) : release(target), types(target) {}

  cel::Program compile(std::string_view text, bool old_self_is_optional) {
    static const Value document = parse_documents(cel_fixture_schema).front().value;
    static const Schema schema = read_schema(document);
    return cel::compile(text, {types.of(schema), old_self_is_optional}, cel::Kind::boolean, {release, true},
                        patterns, meter);
  }

  Release release;
  int looks_left = 300;
  WorkMeter meter{{.expired = [this] { return --looks_left < 0; }}};
  Patterns patterns{meter};
  cel::SchemaTypes types;
};

void check_round_trip(std::string_view text) {
  const std::string printed = cel::to_text(cel::parse(text).root);
  // Parentheses that the printer adds can take a rule past the limit on nesting.
  if (std::ranges::count(printed, '(') > 100) return;
  try {
    promise(cel::to_text(cel::parse(printed).root) == printed, "a printed rule parses to itself");
  } catch (const cel::CompileError&) {
    promise(false, "a printed rule parses");
  }
}

}  // namespace

void fuzz_cel_compile(std::string_view input) {
  const std::string text = decode_text(input);
  position_in_scalar(text, {1, 1}, text.size() / 3);
  CelJob job(Release{25 + static_cast<int>(text.size() % 12)});
  try {
    check_round_trip(text);
    const cel::Program program = job.compile(text, text.size() % 5 == 0);
    CostBudget budget(job.release, job.meter);
    budget.add({&program});
    if (budget.expressions().front().cost() > cel::expression_cost_limit) budget.bounds_for({0});
  } catch (const cel::CompileError& error) {
    promise(error.offset <= text.size(), "an error points into the rule");
    const std::string said = error.what() + error.fix;
    promise(said.size() < 2000 && printable(said) == said, "an error is one short, printable line");
  } catch (const JobStopped&) {
    return;
  } catch (const LimitExceeded&) {
    return;
  }
}

void fuzz_cel_evaluate(std::string_view input) {
  static const Value usual = parse_documents(cel_fixture_value).front().value;
  const std::string text = decode_text(input);
  const std::string_view rule = std::string_view(text).substr(0, text.find("\n---"));
  CelJob job(newest_release);
  try {
    const cel::Program program = job.compile(rule, rule.find("oldSelf.?") != std::string_view::npos);
    Value self = usual;
    for (const Document& document :
         parse_documents(std::string_view(text).substr(rule.size()), {.values = 5000})) {
      for (const auto& [key, value] : document.value.members()) self.set(key, value);
    }
    const cel::Outcome first =
        cel::Evaluator(job.release, job.patterns, job.meter).run(program, self, &usual);
    const cel::Outcome again =
        cel::Evaluator(job.release, job.patterns, job.meter).run(program, self, &usual);
    promise(first.cost <= cel::evaluation_cost_limit, "an evaluation stops at the limit on its cost");
    promise(first.status == again.status && first.cost == again.cost, "running a program does not change it");
  } catch (const cel::CompileError&) {
    return;
  } catch (const ParseError&) {
    return;
  } catch (const JobStopped&) {
    return;
  } catch (const LimitExceeded&) {
    return;
  }
}

}  // namespace crdgate::test
