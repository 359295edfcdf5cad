#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "validation/changes/change.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/proofs/cel_reads.hpp"
#include "validation/proofs/prover.hpp"

namespace crdgate {

/// The CEL part of one schema comparison. It parses a rule only if that rule, or something below it, changes.
class CelComparison {
 public:
  explicit CelComparison(Prover& prover) : meter_(prover.job()), budget_(prover.budget()) {}

  /// A change for each rule of `after` that is new, unless it provably refuses no stored value.
  std::vector<Change> new_rules(const PruningView& before, const PruningView& after);

  /// The differences that `new_rules`, called before for the same schemas, has made no change of.
  std::vector<Change> harmless_differences(const Schema& before, const Schema& after);

  /// The new schema's rules whose result may depend on that alteration of the value at `node`.
  std::vector<const CelRule*> rules_that_see(const DiffNode& node, Alteration alteration);

  /// The first such rule that is not new, or null.
  const CelRule* old_rule_that_sees(const DiffNode& node, Alteration alteration);

  /// Whether `new_rules` has made a change of the rule. The rules above a schema are compared before that
  /// schema.
  bool is_new(const CelRule* rule) const { return new_.contains(rule); }

 private:
  struct RuleDiff {
    /// The rules that only the new schema has, whatever their layout.
    std::vector<const CelRule*> added;
    /// For some of those, the old rule that it seems to replace.
    std::unordered_map<const CelRule*, const CelRule*> replaced;
    /// The other rules that only the old schema has.
    std::vector<const CelRule*> removed;
  };

  RuleDiff diff_of(const Schema& before, const Schema& after);
  void pair_replacements(RuleDiff& diff);

  WorkMeter& meter_;
  ProofBudget& budget_;
  std::unordered_set<const CelRule*> new_;
  std::unordered_map<const CelRule*, CelReads> reads_;
};

/// The keywords that make CEL read a value differently under `after`, although it stays the same.
std::vector<KeywordChange> reinterpretations(const Schema& before, const Schema& after);

/// Appends the rules of the schema and of those below it.
void collect_rules(const Schema& schema, std::vector<const CelRule*>& rules);

}  // namespace crdgate
