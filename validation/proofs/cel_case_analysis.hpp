#pragma once

#include <span>
#include <vector>

#include "validation/proofs/cel_partial_evaluator.hpp"

/// Reasoning about rules with no object at hand, by a search through the cases: each optional field is
/// present or absent, and each comparison that is not understood is true, false or an error. A search that
/// needs more than 2,000 cases gives the answer that claims nothing.
namespace crdgate::cel {

struct ParsedRule {
  /// Throws CompileError.
  explicit ParsedRule(const CelRule& source);

  bool is_transition_rule() const { return find_old_self(ast.root) != nullptr; }
  bool old_self_is_optional() const { return rule->optional_old_self.value_or(false); }

  const CelRule* rule;
  Ast ast;
};

/// The rules that can be parsed.
std::vector<ParsedRule> parse_rules(std::span<const CelRule* const> rules, WorkMeter& meter);

/// Whether a rule of `own` is true for every value that `stored_under` could store and that meets its
/// `premises`.
bool is_implied(const ParsedRule& rule, std::span<const ParsedRule> premises, const PruningView& stored_under,
                const PruningView& own, WorkMeter& meter);

/// Whether the rule refuses every value that its schema allows, on an update that changes nothing.
bool refuses_every_value(const ParsedRule& rule, const PruningView& own, WorkMeter& meter);

/// The first read of each optional field whose absence makes the rule fail with an error, in an object that
/// none of the `siblings` on the same schema refuses.
std::vector<OptionalRead> unguarded_reads(const ParsedRule& rule, std::span<const ParsedRule> siblings,
                                          const PruningView& own, WorkMeter& meter);

}  // namespace crdgate::cel
