#pragma once

#include <optional>
#include <vector>

#include "validation/examples/example_object.hpp"
#include "validation/examples/old_version.hpp"
#include "validation/impact/simulation.hpp"

namespace crdgate::examples {

/// One change of a plan, and what is needed to try it on an object.
struct Target {
  const Plan& plan;
  const Change& change;
  /// Both are null for a change that stored objects are not scanned for.
  const VersionPair* pair;
  UpdateSimulator* simulator;
};

/// Tells whether an object is an example for one change. The simulator says which change causes a harm, and
/// `confirm` then does each write as an API server would, under both CRDs.
class Trial {
 public:
  /// All must outlive the trial.
  Trial(const Target& target, OldVersion& old_version, Validator& validator);

  /// Whether `confirm` can succeed. The object need not be valid.
  bool seems_harmed(const Value& object) { return place_of_harm(object).has_value(); }
  std::optional<ExampleObject::Effect> confirm(const Value& object);

  bool can_refuse_edits() const { return !transition_rules_.empty(); }
  /// Whether the change makes the new CRD refuse the edit. The edit need not be valid.
  bool refuses_edit(const Value& stored, const Value& edited);
  bool confirms_edit(const Value& object, const Value& edited);

 private:
  std::optional<std::string> place_of_harm(const Value& object);
  std::optional<Value> read_after_update(Value stored);
  bool is_pruned(const Value& before, const Value& after) const;
  bool concerns(const Violations& violations, const std::string& place) const;

  const Target& target_;
  OldVersion& old_;
  Validator& validator_;
  Way way_;
  /// The version of the new CRD that the object's clients use. Null if there is none.
  const Version* later_;
  std::vector<const CelRule*> transition_rules_;
};

}  // namespace crdgate::examples
