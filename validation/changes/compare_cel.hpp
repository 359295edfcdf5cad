#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "validation/changes/change.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/proofs/cel_reads.hpp"

namespace crdgate {

/// The CEL part of one schema comparison. It parses a rule only if that rule, or something below it, changes.
class RuleComparison {
 public:
  explicit RuleComparison(WorkMeter& meter) : meter_(meter) {}

  /// A change for each rule of `after` that is new, unless it provably refuses no stored value.
  std::vector<Change> new_rules(const PruningView& before, const PruningView& after);

  /// The new schema's rules whose result may depend on that alteration of the value at `node`.
  std::vector<const CelRule*> rules_that_see(const DiffNode& node, Alteration alteration);

  /// Whether `new_rules` has made a change of it. The rules above a schema are compared before that schema.
  bool is_new(const CelRule* rule) const { return new_.contains(rule); }

 private:
  WorkMeter& meter_;
  std::unordered_set<const CelRule*> new_;
  std::unordered_map<const CelRule*, RuleReads> reads_;
};

/// The keywords that make CEL read a value differently under `after`, although it stays the same.
std::vector<KeywordChange> reinterpretations(const Schema& before, const Schema& after);

/// Appends the rules of the schema and of those below it.
void collect_rules(const Schema& schema, std::vector<const CelRule*>& rules);

}  // namespace crdgate
