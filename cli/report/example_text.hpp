#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "validation/model/finding.hpp"

namespace crdgate {

/// Sets off a path or a value from the words around it.
using AsCode = std::function<std::string(std::string_view)>;

/// The part of the example that matters, and what the new CRD does with it, as one sentence.
std::string example_in_words(const ExampleObject& example, const AsCode& as_code = {});

struct RuleTexts {
  /// Empty for a rule that is new.
  std::string old_rule;
  std::string new_rule;
};

/// For a finding about a new or changed CEL rule: its texts, each printable and on one line.
std::optional<RuleTexts> rule_texts_of(const Finding& finding);

}  // namespace crdgate
