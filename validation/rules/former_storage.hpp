#pragma once

#include <cstddef>
#include <vector>

#include "validation/impact/impact.hpp"
#include "validation/impact/judge.hpp"
#include "validation/model/finding_sink.hpp"
#include "validation/model/sources.hpp"

namespace crdgate {

extern const Rule stored_data_at_risk;

/// Counts the objects that are still stored in a former storage version, and hold data which their next write
/// erases. That write finishes a move of storage, so the Judge of such a move decides.
class DataAtRisk final : public ObjectSink {
 public:
  /// `scan` is one of a plan from `plan_next_writes`. The references must outlive this.
  DataAtRisk(const Plan& plan, const PlannedScan& scan, Validator& validator, WorkMeter& meter,
             std::size_t most_named);

  void add(Value object) override;
  void add_unchecked(const Value& metadata, std::string_view cause) override;
  void restart() override;

  void report_to(FindingSink& sink);

 private:
  void record(const Value& metadata, const Harms& harms);

  const Crd& crd_;
  const VersionPair& move_;
  Judge judge_;
  std::size_t most_named_;
  /// For each change of the move.
  std::vector<Impact> impacts_;
};

/// Has a scan of one pair for each former storage version that can hold more than the storage version. With a
/// conversion webhook it has none, since the schemas do not tell what is kept. A version of the CRD must be
/// served. Throws LimitExceeded.
Plan plan_next_writes(const Crd& installed, WorkMeter& meter);

}  // namespace crdgate
