#pragma once

#include <map>
#include <optional>
#include <vector>

#include "validation/rules/cel_budget.hpp"
#include "validation/rules/cel_nodes.hpp"

namespace crdgate {

extern const Rule cel_rule_too_costly;
extern const Rule cel_schema_too_costly;
extern const Rule cel_cost_near_limit;

/// Collects the expressions of one version's schema, and reports those that cost too much.
class CostCheck {
 public:
  CostCheck(RuleContext& in, const Version& version)
      : in_(in), version_(version), budget_(in.options.release, in.meter) {}

  const Version& version() const { return version_; }
  void add(const Node& node, const CelExpression& expression, const cel::Program& program);
  void report();

 private:
  struct PlacedExpression {
    CelExpression expression;
    Location place;
    /// For one that costs too much: the first later release in which it does not.
    std::optional<Release> affordable_from;
  };

  std::optional<Release> first_release_to_afford(const Node& node, const CelExpression& expression,
                                                 const std::vector<const Schema*>& containers);
  void report_expression(std::size_t index, const SizeBounds& bounds);
  void report_total(std::uint64_t total, const std::vector<std::size_t>& reported);
  std::string field_of(const Schema* schema);
  std::string describe_bounds(const SizeBounds& bounds);

  RuleContext& in_;
  const Version& version_;
  CostBudget budget_;
  /// In the order of the budget's expressions.
  std::vector<PlacedExpression> placed_;
  std::map<const Schema*, std::string> fields_;
  std::map<Release, cel::Programs> later_programs_;
};

}  // namespace crdgate
