#include "validation/proofs/cel_case_analysis.hpp"

#include <algorithm>
#include <functional>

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

}  // namespace

ParsedRule::ParsedRule(const CelRule& source) : rule(&source), ast(parse(source.rule)) {}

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
  const Domain after_update{stored_under, own};
  const Domain as_stored{.stored_under = stored_under, .own = own, .is_old_rule = true};
  CaseSearch search(after_update, budget.meter());
  const auto is_counterexample = [&] {
    if (search.results_of(rule) == may_be::yes) return CaseVerdict::none_is_wanted;
    for (const ParsedRule& premise : premises.first(std::min(premises.size(), most_other_rules))) {
      if (runs_whenever(premise, rule) && (search.results_of(premise, as_stored) & may_be::yes) == 0) {
        return CaseVerdict::none_is_wanted;
      }
    }
    return CaseVerdict::undecided;
  };
  return budget.attempt([&] { return search.run(is_counterexample) == SearchResult::none_exists; });
}

bool refuses_every_value(const ParsedRule& rule, const PruningView& own, ProofBudget& budget) {
  WorkMeter& meter = budget.meter();
  const Domain domain{.stored_under = own, .own = own, .old_self_is_self = true, .trusts_limits = true};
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
  const Domain domain{.stored_under = own,
                      .own = own,
                      .is_for_proof = false,
                      .old_self_is_self = true,
                      .trusts_limits = true};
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
