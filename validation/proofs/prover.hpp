#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "validation/proofs/stored_values.hpp"

namespace crdgate {

/// What one Prover may spend in all, in the steps of a WorkMeter. Past it, nothing more is proved.
inline constexpr std::size_t most_proof_steps = 4'000'000;

/// Proves that constraints hold for all the values that an old schema could store, in every release. False
/// means "not proved". What a new schema prunes or fills in is left to the caller. Throws JobStopped.
class Prover {
 public:
  explicit Prover(WorkMeter& meter);
  ~Prover();

  /// One keyword of `schema`.
  bool always_meet(const StoredValues& values, const Schema& schema, Keyword keyword);
  /// All of a schema, and the schemas below it.
  bool always_meet(const StoredValues& values, const Schema& schema);
  bool always_have(const StoredValues& objects, std::string_view member);
  /// The same for one known value.
  bool meets(const Value& value, const Schema& schema);

 private:
  class Search;

  template <typename Proof>
  bool attempt(const Proof& proof);

  WorkMeter& meter_;
  std::unique_ptr<Search> search_;
};

}  // namespace crdgate
