#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "validation/changes/plan.hpp"
#include "validation/impact/change_index.hpp"
#include "validation/impact/harm.hpp"
#include "validation/objects/stored_object.hpp"

namespace crdgate {

/// Runs the CEL rules on a stored object, if the update can affect any. It then runs them all, since the
/// rules of one write share a cost limit.
class CelSimulator {
 public:
  /// Both must outlive the simulator.
  CelSimulator(const VersionPair& pair, Validator& validator);

  /// `before` and `after` are one object under the two schemas, and `altered`, which is sorted, has the
  /// changes that altered a value of it.
  void simulate(const Value& before, const Value& after, std::span<const std::size_t> altered,
                const Exposure& exposure, Harms& harms);

 private:
  /// Hashes of the violations of one object, found when they are first needed.
  using Known = std::optional<std::vector<std::size_t>>;

  ChangeIds candidates_for(const Violation& violation, std::span<const std::size_t> altered) const;
  bool is_rule_change(std::size_t id) const { return pair_.diff.changes[id].alteration == Alteration::none; }
  Violations run(Write write, const Value& object, const Version& version,
                 const std::function<void(const Violation&)>& visit);
  bool occurs(const Violation& violation, Write write, const Value& object, const Version& version,
              Known& known);
  std::size_t hash_of(const Violation& violation);

  const VersionPair& pair_;
  Validator& validator_;
  /// The changes that list each rule, and those that list any.
  std::unordered_map<const CelRule*, ChangeIds> changes_by_rule_;
  ChangeIds changes_with_rules_;
  std::unordered_map<const CelRule*, std::string> texts_;
};

}  // namespace crdgate
