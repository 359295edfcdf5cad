#pragma once

#include <map>
#include <optional>
#include <vector>

#include "validation/examples/clues.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/objects/validator.hpp"

namespace crdgate::examples {

/// A served version of the old CRD, through which examples are written.
class OldVersion {
 public:
  /// All must outlive this.
  OldVersion(const Crd& crd, const Version& version, Validator& validator);

  const Version& version() const { return version_; }
  PruningView root() const { return PruningView::root(version_.schema.get(), !crd_.preserve_unknown_fields); }

  /// Gives the object its `apiVersion` and `kind`, and a `metadata` that has only a valid name.
  void identify(Value& object) const;
  /// For each constraint that the object breaks, what can mend it. This guides a search, and `store` decides.
  std::vector<const Clues*> faults_of(const Value& object);

  /// What a read gives once the object is created and its status is written. Nothing if a write is refused,
  /// or drops a value.
  std::optional<Value> store(const Value& object);
  bool allows_edit(const Value& stored, const Value& edited);

 private:
  void find_keyword_faults(const Value& value, const Schema& schema, Way& at,
                           std::vector<const Clues*>& faults);
  bool keeps_whole(const Value& object);

  const Crd& crd_;
  const Version& version_;
  Validator& validator_;
  RuleWays rule_ways_;
  /// By the CEL rule or the schema that is broken.
  std::map<const void*, Clues> clues_;
};

inline constexpr std::string_view example_name = "example";

}  // namespace crdgate::examples
