#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "validation/impact/impact.hpp"
#include "validation/impact/judge.hpp"
#include "validation/impact/round_trip.hpp"
#include "validation/model/sources.hpp"

namespace crdgate {

/// Plain data, with no severity: that depends on the user, the waivers and the policy.
struct ScanResult {
  /// What is known before the first object is read.
  static ScanResult unstarted(const PlannedScan& scan);

  bool checked_all() const;

  ListStatus status = ListStatus::unfinished();
  std::size_t seen = 0;
  /// How many objects there are, if the source has said, or else 0.
  std::size_t expected = 0;
  /// How many changes do serious harm to an object.
  std::size_t harmful_changes = 0;
  /// For each pair of the PlannedScan, for each of its changes.
  std::vector<std::vector<Impact>> impacts;
};

/// What has changed a ScanResult: one more object, or the list's length, restart or end.
enum class ScanNews { object, list };

/// Adds up what the Judge says of the objects of one PlannedScan. The caller lists them. Once a list is
/// complete, each further object is taken for a later write.
///
/// Harm that was read stays in the result until a later list is complete without it.
class ObjectScan final : public ObjectSink {
 public:
  using Observer = std::function<void(const ScanResult&, ScanNews)>;

  /// The references must outlive the scan. It goes on from `earlier`, and keeps the names of up to
  /// `most_named` objects for each change. `source` is null if there is none.
  ObjectScan(const Plan& plan, const PlannedScan& scan, Validator& validator, WorkMeter& meter,
             std::size_t most_named, ScanResult earlier, Observer observe, ObjectSource* source);

  const Projection* projection() const override { return &projection_; }
  bool needs_only_metadata() const override { return scan_.reads_only_metadata(); }
  /// Throws JobStopped.
  void add(Value object) override;
  void add_unchecked(const Value& metadata, std::string_view cause) override;
  void expect(std::size_t total) override;
  void restart() override;

  /// How the list ended, or the attempt to catch up with later writes. Throws JobStopped if `status` is
  /// complete.
  void set_status(ListStatus status);

  bool lacks_converter() const { return scan_.needs_round_trips() && !round_trips_; }
  const ScanResult& result() const { return result_; }
  std::size_t later_writes() const { return later_writes_; }

 private:
  void record(const Value& metadata, const std::vector<Harms>& harms);
  void try_batch();
  void record_write(Impact& impact, const Value& metadata, Harm harm) const;

  const PlannedScan& scan_;
  const Projection projection_;
  std::size_t most_named_;
  Judge judge_;
  /// Takes the judge's place in a scan that needs round trips. Objects wait for it in `batch_`.
  std::optional<RoundTrips> round_trips_;
  std::vector<Value> batch_;
  std::size_t batch_bytes_ = 0;
  Observer observe_;
  ScanResult result_;
  /// The tallies that an earlier list has left, and that the present one has not confirmed yet.
  std::set<std::pair<Impact*, HarmLevel>> unconfirmed_;
  std::size_t later_writes_ = 0;
};

}  // namespace crdgate
