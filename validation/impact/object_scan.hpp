#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "validation/impact/impact.hpp"
#include "validation/impact/judge.hpp"
#include "validation/model/list_status.hpp"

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

/// Adds up what the Judge says of the objects of one PlannedScan. The caller lists them.
class ObjectScan {
 public:
  /// All of these must outlive the scan. It keeps the names of up to `most_named` objects for each change.
  ObjectScan(const Plan& plan, const PlannedScan& scan, Validator& validator, WorkMeter& meter,
             std::size_t most_named);

  /// An object as the list at `read_at` gives it, reduced by `projection_for`. Throws JobStopped.
  void add(Value object);
  /// An object that could not be read. No change is checked on it.
  void add_unchecked(const Value& metadata, std::string_view cause);
  void expect(std::size_t count) { result_.expected = count; }
  /// Forgets the objects so far.
  void restart();

  const ScanResult& so_far() const { return result_; }

  /// `listing` tells how the list ended.
  ScanResult finish(ListStatus listing) &&;

 private:
  void record(const Value& metadata, const std::vector<Harms>& harms);

  const PlannedScan& scan_;
  std::size_t most_named_;
  Judge judge_;
  ScanResult result_;
};

}  // namespace crdgate
