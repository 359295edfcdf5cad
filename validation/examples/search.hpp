#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "validation/examples/step_budget.hpp"
#include "validation/examples/trial.hpp"
#include "validation/examples/value_maker.hpp"

namespace crdgate::examples {

/// What the searches for the changes of one CRD share.
struct Workbench {
  explicit Workbench(Release release) : validator(release, patterns, budget.meter()) {}

  StepBudget budget;
  Patterns patterns{budget.meter()};
  Validator validator;
  ValueMaker maker{validator, patterns};
};

/// What a search can start from.
struct Starts {
  /// Objects that the author has written.
  std::span<const Value> samples;
  /// For the same change at other places, the values at the anchors of its examples.
  std::span<const Value> precedents;
};

/// Looks for an example until the budget has no room, and then makes it small. It starts from the plainest
/// object that reaches the change, and from the `starts`, varies what the change reads, and mends what the
/// old schema then refuses. `new_rules` are those of the change's version. Throws LimitExceeded.
std::optional<ExampleObject> search(const Target& target, OldVersion& old_version, const RuleWays& new_rules,
                                    const Starts& starts, Workbench& bench, std::uint32_t seed);

/// The way to the value that must be there for the change to do harm.
Way anchor_of(const Change& change);

}  // namespace crdgate::examples
