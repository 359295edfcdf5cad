#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "validation/changes/change_index.hpp"
#include "validation/changes/plan.hpp"
#include "validation/impact/harm.hpp"
#include "validation/objects/stored_object.hpp"

namespace crdgate {

/// Runs on stored objects the CEL rules that an update can affect, and no others.
class RuleSimulator {
 public:
  /// Both must outlive the simulator.
  RuleSimulator(const VersionPair& pair, Validator& validator);

  /// `before` and `after` are one object under the two schemas, and `altered`, which is sorted, has the
  /// changes that altered a value of it.
  void simulate(const Value& before, const Value& after, std::span<const std::size_t> altered, Harms& harms);

 private:
  /// Hashes of the violations of one object, found when they are first needed.
  using Known = std::optional<std::vector<std::size_t>>;

  Violations run(Write write, const Value& object, const Version& version, const RuleSelection* only,
                 const std::function<void(const Violation&)>& visit);
  bool occurs(const Violation& violation, Write write, const Value& object, const Version& version,
              const RuleSelection* only, Known& known);
  std::size_t hash_of(const Violation& violation);

  const VersionPair& pair_;
  Validator& validator_;
  /// The changes that list each rule.
  std::unordered_map<const CelRule*, ChangeIds> changes_by_rule_;
  std::unordered_map<const CelRule*, std::string> texts_;
  std::optional<RuleSelection> selection_;
};

}  // namespace crdgate
