#pragma once

#include <string>

#include "validation/cel/evaluator.hpp"
#include "validation/objects/keyword_causes.hpp"

namespace crdgate {

/// Words the failures of one value's CEL rules as the API server does. It decides nothing.
class RuleCauses {
 public:
  RuleCauses(Causes& causes, const CheckedValue& at) : causes_(causes), at_(at) {}

  /// `message` is the outcome of the rule's `messageExpression`, with no text if the server shows none.
  void add_false(const CelRule& rule, const cel::Outcome& message);
  /// For an error, or a cost that is past a limit.
  void add_error(const CelRule& rule, const cel::Outcome& outcome);

 private:
  std::string field_with(std::string_view steps) const;

  Causes& causes_;
  CheckedValue at_;
  /// The `fieldPath`s of earlier rules, in a release that keeps them.
  std::string kept_steps_;
};

}  // namespace crdgate
