#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "validation/proofs/proof.hpp"
#include "validation/proofs/stored_values.hpp"

// Assumes: a value met the old schema, as `StoredValues` describes it.
// Concludes: the value meets a new constraint, in every release of Kubernetes.
// Example: an integer with `enum: [1, 2]` meets a new `maximum: 5`.
//
// What the new schema prunes or fills in is left to the caller.
namespace crdgate {

/// Each method gives the reason, or nothing for "not proved". All share one budget. They throw JobStopped.
class Prover {
 public:
  explicit Prover(WorkMeter& job);
  ~Prover();

  /// One keyword of `schema`.
  std::optional<Proof> always_meet(const StoredValues& values, const Schema& schema, Keyword keyword);
  /// All of a schema, and the schemas below it.
  std::optional<Proof> always_meet(const StoredValues& values, const Schema& schema);
  /// No value, null aside, meets the schema.
  std::optional<Proof> never_meet(const StoredValues& values, const Schema& schema);
  /// The same, for one combinator of the schema.
  std::optional<Proof> never_meet(const StoredValues& values, const Schema& schema, Keyword combinator);
  std::optional<Proof> always_have(const StoredValues& objects, std::string_view member);

  /// Whether one known value is proved to meet the schema's keywords.
  bool meets(const Value& value, const Schema& schema);
  /// Whether the schema's default, with the defaults inside it filled in, is proved to be valid there.
  bool has_valid_default(const Schema& schema);
  /// Whether `self == oldSelf` is proved true for the schema's default. In CEL, some sets and list-maps are
  /// unequal to themselves.
  bool default_equals_itself(const Schema& schema);

  /// For the proofs about CEL rules.
  ProofBudget& budget() { return budget_; }
  /// For work that is no proof, and so must not end with the budget.
  WorkMeter& job() { return job_; }

 private:
  class Search;

  Search& search();

  WorkMeter& job_;
  ProofBudget budget_;
  std::unique_ptr<Search> search_;
};

}  // namespace crdgate
