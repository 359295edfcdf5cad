#pragma once

#include <map>
#include <string>
#include <vector>

#include "validation/impact/simulation.hpp"

namespace crdgate {

/// The one place that says what the changes of a plan do to an object. It does no I/O, and counts nothing.
class Judge {
 public:
  /// All of these must outlive the judge. `is_export` is as in ObjectSource.
  Judge(const Plan& plan, const PlannedScan& scan, Validator& validator, WorkMeter& meter, bool is_export);

  /// The harms for each pair of the scan. The object is at the version that its `apiVersion` names, and may
  /// be reduced by `projection_for`. Throws JobStopped.
  std::vector<Harms> judge(Value object);

  /// For an object that could not be read: no change was tried on it. `cause` is a clause.
  std::vector<Harms> judge_unreadable(std::string_view cause) const;

 private:
  Harms judge_pair(std::size_t number, Value object);
  bool hides_its_appliers(const Value& metadata) const;
  void mark_hidden_changes(std::size_t number, const std::string& shown_at, const Exposure& exposure,
                           Harms& harms);

  const Plan& plan_;
  const PlannedScan& scan_;
  WorkMeter& meter_;
  bool is_export_;
  std::vector<UpdateSimulator> simulators_;
  /// For a pair's number and another version: the changes to what an object does not show at that version.
  std::map<std::pair<std::size_t, const Version*>, ChangeIds> hidden_changes_;
};

/// The table "Versions" in docs/upgrades.md. `is_applied` is true for an object that is applied through the
/// pair's new version.
Exposure exposure_of(VersionPair::Kind kind, bool is_applied);

/// The worst that a change can do to an object with that exposure.
HarmLevel worst_harm_of(const Change& change, const Exposure& exposure);

}  // namespace crdgate
