#include "validation/proofs/cel_case_analysis.hpp"

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>
#include <utility>

#include "validation/cel/parser.hpp"

namespace crdgate::cel {
namespace {

/// Enough for a union of nine optional fields.
constexpr std::size_t most_cases = 2000;
/// Of the other rules on a schema, the most that one search takes into account.
constexpr std::size_t most_other_rules = 8;

/// What is known of the objects of one case.
enum class CaseVerdict { none_is_wanted, all_are_wanted, undecided };
enum class SearchResult { none_exists, found, gave_up };

/// Looks for a case whose objects are all wanted, and splits each case that is undecided.
class CaseSearch {
 public:
  CaseSearch(const Domain& domain, WorkMeter& meter) : domain_(domain), meter_(meter) {}

  void watch_absent(FieldId field) {
    watched_ = field;
    assumptions_.assume({.topic = Question::Topic::presence, .field = field}, may_be::no);
  }

  Results results_of(const ParsedRule& rule) { return results_of(rule, domain_); }

  Results results_of(const ParsedRule& rule, const Domain& domain) {
    PartialEvaluator evaluator(domain, rule.old_self_is_optional(), assumptions_, meter_);
    evaluator.watch(watched_);
    return evaluator.truth(rule.ast.root);
  }

  SearchResult run(const std::function<CaseVerdict()>& classify) {
    if (++cases_ > most_cases) return SearchResult::gave_up;
    const CaseVerdict verdict = classify();
    const std::optional<Question> question = assumptions_.take_open_question();
    if (verdict == CaseVerdict::none_is_wanted) return SearchResult::none_exists;
    if (verdict == CaseVerdict::all_are_wanted) return SearchResult::found;
    if (!question) return SearchResult::gave_up;
    SearchResult result = SearchResult::none_exists;
    for (const Results answer : {may_be::yes, may_be::no, may_be::error}) {
      if ((question->answers & answer) == 0) continue;
      assumptions_.assume(*question, answer);
      const SearchResult below = run(classify);
      assumptions_.retract_last();
      if (below == SearchResult::found) return below;
      if (below == SearchResult::gave_up) result = below;
      // A proof needs every case, so it ends with the first that is undecided.
      if (result == SearchResult::gave_up && domain_.is_for_proof) break;
    }
    return result;
  }

 private:
  const Domain& domain_;
  WorkMeter& meter_;
  Assumptions assumptions_;
  FieldId watched_;
  std::size_t cases_ = 0;
};

/// Whether every write that runs `rule` runs `other` too. A create skips a transition rule, so an object may
/// never have met one.
bool runs_whenever(const ParsedRule& other, const ParsedRule& rule) {
  return !other.is_transition_rule() ||
         (rule.is_transition_rule() && other.old_self_is_optional() == rule.old_self_is_optional());
}

bool fails_without(const OptionalRead& read, const ParsedRule& rule, std::span<const ParsedRule> siblings,
                   const Domain& domain, WorkMeter& meter) {
  CaseSearch search(domain, meter);
  search.watch_absent(read.field);
  std::optional<std::vector<const ParsedRule*>> guards;
  const auto classify = [&] {
    const Results results = search.results_of(rule);
    if ((results & may_be::watched_error) == 0) return CaseVerdict::none_is_wanted;
    if (!guards) {
      guards.emplace();
      meter.spend(siblings.size());
      for (const ParsedRule& sibling : siblings) {
        const bool names_it = sibling.rule->rule.find(read.select->name) != std::string_view::npos;
        if (&sibling != &rule && names_it && runs_whenever(sibling, rule) &&
            guards->size() < most_other_rules) {
          guards->push_back(&sibling);
        }
      }
    }
    bool is_certain = results == may_be::watched_error;
    for (const ParsedRule* guard : *guards) {
      const Results of_guard = search.results_of(*guard);
      if (of_guard == may_be::no) return CaseVerdict::none_is_wanted;
      is_certain = is_certain && (of_guard & may_be::no) == 0;
    }
    return is_certain ? CaseVerdict::all_are_wanted : CaseVerdict::undecided;
  };
  return search.run(classify) == SearchResult::found;
}

std::vector<const ParsedRule*> likeliest_premises(const ParsedRule& rule,
                                                  std::span<const ParsedRule> premises, WorkMeter& meter) {
  std::vector<std::pair<double, const ParsedRule*>> ranked;
  for (const ParsedRule& premise : premises) {
    meter.spend(1 + (rule.words.size() + premise.words.size()) / 8);
    const double likeness = rule.likeness_to(premise);
    if (likeness > 0 && runs_whenever(premise, rule)) ranked.emplace_back(-likeness, &premise);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), most_other_rules));
  std::vector<const ParsedRule*> chosen;
  std::ranges::transform(ranked, std::back_inserter(chosen), [](const auto& entry) { return entry.second; });
  return chosen;
}

/// The canonical texts of the loops that lie in no other.
void collect_loops(const Expr& expr, std::set<std::string>& texts) {
  if (expr.is(Expr::Form::comprehension)) {
    texts.insert(canonical_text(expr));
    return;
  }
  for (const Expr& operand : expr.operands) collect_loops(operand, texts);
}

/// A loop that the rule has in common with a premise has the same result in both, which is all that matters.
std::set<std::string> loops_in_common(const ParsedRule& rule, std::span<const ParsedRule* const> premises) {
  std::set<std::string> common;
  collect_loops(rule.ast.root, common);
  if (common.empty()) return common;
  std::set<std::string> of_premises;
  for (const ParsedRule* premise : premises) collect_loops(premise->ast.root, of_premises);
  std::erase_if(common, [&](const std::string& text) { return !of_premises.contains(text); });
  return common;
}

bool follows_by_cases(const ParsedRule& rule, std::span<const ParsedRule* const> premises,
                      Domain after_update, WorkMeter& meter) {
  const std::set<std::string> opaque_loops = loops_in_common(rule, premises);
  if (!opaque_loops.empty()) after_update.opaque_loops = &opaque_loops;
  Domain as_stored = after_update;
  as_stored.is_old_rule = true;
  CaseSearch search(after_update, meter);
  const auto is_counterexample = [&] {
    const auto refuses = [&](const ParsedRule* premise) {
      return (search.results_of(*premise, as_stored) & may_be::yes) == 0;
    };
    return search.results_of(rule) == may_be::yes || std::ranges::any_of(premises, refuses)
               ? CaseVerdict::none_is_wanted
               : CaseVerdict::undecided;
  };
  return search.run(is_counterexample) == SearchResult::none_exists;
}

}  // namespace

ParsedRule::ParsedRule(const CelRule& source) : rule(&source), ast(parse(source.rule)) {
  for_each_expr(ast.root, [&](const Expr& expr) {
    if (expr.is(Expr::Form::literal) && expr.constant->is(Kind::string))
      words.push_back(expr.constant->text());
    const bool is_loop_variable =
        expr.is(Expr::Form::variable) && expr.name != "self" && expr.name != "oldSelf";
    if (!expr.name.empty() && !expr.is_operator() && !is_loop_variable) words.push_back(expr.name);
  });
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
}

double ParsedRule::likeness_to(const ParsedRule& other) const {
  const auto common = static_cast<double>(std::ranges::count_if(
      words, [&](std::string_view word) { return std::ranges::binary_search(other.words, word); }));
  return common / std::max(1.0, static_cast<double>(words.size() + other.words.size()) - common);
}

std::vector<ParsedRule> parse_rules(std::span<const CelRule* const> rules, WorkMeter& meter) {
  std::vector<ParsedRule> parsed;
  parsed.reserve(rules.size());
  for (const CelRule* rule : rules) {
    meter.spend(rule->rule.size());
    try {
      parsed.emplace_back(*rule);
    } catch (const CompileError&) {
      continue;
    }
  }
  return parsed;
}

bool is_implied(const ParsedRule& rule, std::span<const ParsedRule> premises, const PruningView& stored_under,
                const PruningView& own, ProofBudget& budget) {
  return budget.attempt([&] {
    WorkMeter& meter = budget.meter();
    const std::vector<const ParsedRule*> chosen = likeliest_premises(rule, premises, meter);
    const std::string text = canonical_text(rule.ast.root);
    const auto says_the_same = [&](const ParsedRule* premise) {
      meter.spend(premise->rule->rule.size() / 4);
      return canonical_text(premise->ast.root) == text;
    };
    return std::ranges::any_of(chosen, says_the_same) ||
           follows_by_cases(rule, chosen, {stored_under, own}, meter);
  });
}

bool refuses_every_value(const ParsedRule& rule, const PruningView& own, ProofBudget& budget) {
  WorkMeter& meter = budget.meter();
  const Domain domain{.stored_under = own, .own = own, .old_self_is_self = true};
  // Most rules pass the first case, which one evaluation reaches. The search takes one for each question.
  Assumptions first_case;
  first_case.take_first_answers();
  PartialEvaluator evaluator(domain, rule.old_self_is_optional(), first_case, meter);
  if (!budget.attempt([&] { return (evaluator.truth(rule.ast.root) & may_be::yes) == 0; })) return false;

  CaseSearch search(domain, meter);
  const auto passes = [&] {
    const Results results = search.results_of(rule);
    return (results & may_be::yes) == 0 ? CaseVerdict::none_is_wanted
           : results == may_be::yes     ? CaseVerdict::all_are_wanted
                                        : CaseVerdict::undecided;
  };
  return budget.attempt([&] { return search.run(passes) == SearchResult::none_exists; });
}

std::vector<OptionalRead> unguarded_reads(const ParsedRule& rule, std::span<const ParsedRule> siblings,
                                          const PruningView& own, ProofBudget& budget) {
  WorkMeter& meter = budget.meter();
  const Domain domain{.stored_under = own, .own = own, .is_for_proof = false, .old_self_is_self = true};
  Assumptions nothing;
  PartialEvaluator survey(domain, rule.old_self_is_optional(), nothing, meter);
  budget.attempt([&] { return survey.truth(rule.ast.root); });
  std::vector<const Schema*> tried;
  std::vector<OptionalRead> unguarded;
  for (const OptionalRead& read : survey.optional_reads()) {
    if (std::ranges::count(tried, read.field.schema) > 0) continue;
    tried.push_back(read.field.schema);
    if (budget.attempt([&] { return fails_without(read, rule, siblings, domain, meter); }))
      unguarded.push_back(read);
  }
  return unguarded;
}

}  // namespace crdgate::cel
