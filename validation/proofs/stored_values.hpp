#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "validation/document/work_meter.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/model/step.hpp"

namespace crdgate {

/// The values that the old schema could store at one place. A null skips every combinator, so the facts
/// describe the other values, and `may_be_null` says whether there is a null beside them.
class StoredValues {
 public:
  struct Facts {
    /// What every value meets: the place's schema, what the parents' `allOf` branches say of the place, and
    /// the `allOf` branches of all those.
    std::vector<const Schema*> met;
    /// What every value fails.
    std::vector<const Schema*> failed;
    /// What the branches among `met` say of each member.
    std::multimap<std::string_view, const Schema*> members;
    std::set<std::string_view> required;
    bool may_be_null = false;
    /// Whether `assuming` has narrowed the values.
    bool is_a_case = false;
  };

  /// Costs nothing until the facts are needed. `parent` is null at the root, and must outlive this.
  StoredValues(const StoredValues* parent, Step step, const PruningView& view)
      : parent_(parent), step_(step), view_(view) {}

  const PruningView& view() const { return view_; }
  const Facts& facts(WorkMeter& meter) const;
  /// Whether a value may be of this JSON type. "number" stands for those that are no integers.
  bool may_be(std::string_view type) const;

  /// Nothing if the member was pruned.
  std::optional<StoredValues> member(std::string_view name) const;
  StoredValues items() const { return {this, {Step::Kind::items}, view_.items()}; }
  /// Those values that meet one schema, and fail some others.
  StoredValues assuming(const Schema& met, const std::vector<const Schema*>& failed, WorkMeter& meter) const;

 private:
  void add(const Schema& met, Facts& facts, WorkMeter& meter) const;

  const StoredValues* parent_;
  Step step_;
  PruningView view_;
  mutable std::optional<Facts> facts_;
};

}  // namespace crdgate
