#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "validation/proofs/cel_partial_evaluator.hpp"
#include "validation/proofs/proof.hpp"

// Assumes: an object falls into one case of a search, in which each optional field is present or absent, and
// each comparison that is not understood is true, false or an error.
//
// Concludes: what holds in every case holds for every object.
//
// Example: `self.a > 0` follows from the old rule `self.a > 1`, since in no case is only the old rule true.
//
// A search that needs more than 2,000 cases, or outlasts the budget, gives up: it returns false, or no reads.
namespace crdgate::cel {

struct ParsedRule {
  /// Throws CompileError.
  explicit ParsedRule(const CelRule& source);

  bool is_transition_rule() const { return find_old_self(ast.root) != nullptr; }
  bool old_self_is_optional() const { return rule->optional_old_self.value_or(false); }

  /// The share of their words that two rules have in common, from 0 to 1.
  double likeness_to(const ParsedRule& other) const;

  const CelRule* rule;
  Ast ast;
  /// Its fields, functions and strings. Sorted, with no repeats.
  std::vector<std::string_view> words;
};

/// The rules that can be parsed.
std::vector<ParsedRule> parse_rules(std::span<const CelRule* const> rules, WorkMeter& meter);

/// Whether a rule of `own` is true for every value that `stored_under` could store and that meets its
/// `premises`. Only the few that are most like the rule are used.
bool is_implied(const ParsedRule& rule, std::span<const ParsedRule> premises, const PruningView& stored_under,
                const PruningView& own, ProofBudget& budget);

/// Whether the rule refuses every value that its schema allows, on an update that changes nothing.
bool refuses_every_value(const ParsedRule& rule, const PruningView& own, ProofBudget& budget);

/// The first read of each optional field whose absence makes the rule fail with an error, in an object that
/// none of the `siblings` on the same schema refuses.
std::vector<OptionalRead> unguarded_reads(const ParsedRule& rule, std::span<const ParsedRule> siblings,
                                          const PruningView& own, ProofBudget& budget);

}  // namespace crdgate::cel
