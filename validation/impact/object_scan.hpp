#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "validation/impact/simulation.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/model/list_status.hpp"
#include "validation/model/object_tally.hpp"

namespace crdgate {

/// What one change does to the objects that were seen.
struct Impact {
  ObjectTally harmed;
  /// How many of those are harmed in each way.
  std::size_t lose_data = 0;
  std::size_t invalid = 0;
  std::size_t frozen = 0;
  bool status_frozen = false;
  bool beyond_status = false;
  /// Objects that lose only an empty object that means nothing, or whose client of an ended version may be
  /// gone.
  ObjectTally barely_harmed;
  /// For the end of a version: who writes the objects of each tally through it.
  ManagerNames managers_of_harmed;
  ManagerNames managers_of_barely_harmed;
  /// Objects on which the change could not be evaluated, and why not on the first of them.
  ObjectTally unchecked;
  std::string unchecked_cause;
};

/// Plain data, with no severity: that depends on the user, the waivers and the policy.
struct ScanResult {
  /// What is known before the first object is read.
  static ScanResult unstarted(const PlannedScan& scan);

  bool checked_all() const;

  ListStatus status = ListStatus::unfinished();
  std::size_t seen = 0;
  /// How many objects there are, if the source has said, or else 0.
  std::size_t expected = 0;
  /// How many changes harm an object beyond its status.
  std::size_t harmful_changes = 0;
  /// For each pair of the PlannedScan, for each of its changes.
  std::vector<std::vector<Impact>> impacts;
};

/// Tries the changes of one PlannedScan on objects, one at a time. The caller lists them.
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
  void record_use(Impact& impact, const Value& metadata, const VersionPair& ended);
  void record(Impact& impact, const Value& metadata, const Harm& harm);

  const Plan& plan_;
  const PlannedScan& scan_;
  std::size_t most_named_;
  std::vector<UpdateSimulator> simulators_;
  std::size_t unconverted_ = 0;
  ScanResult result_;
};

}  // namespace crdgate
