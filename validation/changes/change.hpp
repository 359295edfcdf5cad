#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validation/changes/diff_tree.hpp"
#include "validation/model/finding.hpp"

namespace crdgate {

/// A difference between two CRDs that is not provably harmless.
struct Change {
  const Rule* rule;
  Risk risk;
  std::string field;
  Position position;
  std::string_view version;
  /// What changed, as a clause: "maximum goes from 10 to 5".
  std::string what;
  /// For the CRD's author.
  std::string fix;
  /// What is refused from now on, as a noun phrase: "a value above 5". Empty if nothing is.
  std::string refused;
  KeywordChange keyword;

  /// Where objects meet the change. Null if they are not scanned for it.
  const DiffNode* node = nullptr;
  /// The Violation::constraint that it would make the value at `node` break, if there is one.
  std::string_view constraint;
  Alteration alteration = Alteration::none;
  /// The new schema's CEL rules that it can make an object break.
  std::vector<const CelRule*> cel_rules;
  /// The old schema prunes the field.
  bool is_new_field = false;
  /// With a conversion webhook, it would be no change, or not a harmful one.
  bool assumes_no_webhook = false;
};

}  // namespace crdgate
