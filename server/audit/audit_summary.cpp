#include "server/audit/audit_summary.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_example_field = 80;
constexpr std::size_t longest_example_message = 180;

/// Of a metric that is labelled with names from the cluster.
constexpr std::size_t most_series = 500;
constexpr std::size_t rules_in_an_event = 3;

void add_series(MetricFamily& metric, std::size_t value,
                std::vector<std::pair<std::string, std::string>> labels) {
  if (metric.series.size() < most_series) {
    metric.series.push_back({static_cast<double>(value), std::move(labels)});
  }
}

}  // namespace

void FindingSummary::add(const Findings& findings) {
  for (const Finding& finding : findings) {
    if (finding.severity < Severity::warning) continue;
    Tally& tally = tallies_[{finding.severity, finding.rule->id}];
    if (++tally.count > 1) continue;
    tally.example =
        fmt::format("{}{}{}", printable(shorten(finding.field, longest_example_field)),
                    finding.field.empty() ? "" : ": ", shorten(finding.message, longest_example_message));
  }
}

std::size_t FindingSummary::count(Severity severity) const {
  std::size_t sum = 0;
  for (const auto& [key, tally] : tallies_) sum += key.first == severity ? tally.count : 0;
  return sum;
}

std::optional<Event> FindingSummary::event_for(std::string_view crd, std::string_view uid) const {
  if (tallies_.empty()) return std::nullopt;
  const std::size_t errors = count(Severity::error);
  std::string message = errors > 0 ? fmt::format("It has {}, and would be denied if it were installed again.",
                                                 count_of(errors, "error"))
                                   : fmt::format("It has {}.", count_of(count(Severity::warning), "warning"));
  std::size_t described = 0;
  for (const auto& [key, tally] : tallies_) {
    if (described++ == rules_in_an_event || (errors > 0 && key.first != Severity::error)) break;
    message += fmt::format(" {} [{}].", tally.example, key.second);
  }
  return Event{.crd = std::string(crd),
               .uid = std::string(uid),
               .reason = errors > 0 ? "AuditError" : "AuditWarning",
               .message = fmt::format("{} For details: crdgate audit {}", message, shell_word(crd)),
               .is_warning = errors > 0};
}

void AuditSummary::add(const std::string& crd, const FindingSummary& found, bool is_complete) {
  const bool has_errors = found.count(Severity::error) > 0;
  ++crds_[has_errors ? "error" : !is_complete ? "unchecked" : found.tallies().empty() ? "clean" : "warning"];
  for (const auto& [key, tally] : found.tallies()) {
    by_rule_[key] += tally.count;
    by_crd_[{key.first, crd}] += tally.count;
  }
}

void AuditSummary::add_unreadable(std::string_view group) {
  ++unreadable_;
  ++unreadable_by_group_[std::string(group)];
}

MetricFamilies AuditSummary::metric_families() const {
  MetricFamily crds{"crdgate_audit_crds", "Installed CRDs, by their worst finding."};
  for (const auto& [result, count] : crds_) add_series(crds, count, {{"result", result}});

  MetricFamily by_rule{"crdgate_audit_findings", "Findings in the installed CRDs."};
  for (const auto& [key, count] : by_rule_) {
    add_series(by_rule, count,
               {{"rule", std::string(key.second)}, {"severity", std::string(name_of(key.first))}});
  }
  MetricFamily by_crd{"crdgate_audit_crd_findings", "Findings in each installed CRD that has any."};
  for (const auto& [key, count] : by_crd_) {
    add_series(by_crd, count, {{"crd", key.second}, {"severity", std::string(name_of(key.first))}});
  }

  MetricFamily unreadable{"crdgate_audit_unreadable_crds",
                          "CRDs whose objects crdgate is not allowed to list."};
  add_series(unreadable, unreadable_, {});
  MetricFamily by_group{"crdgate_audit_unreadable_group_crds",
                        "Those CRDs, for each API group that has any."};
  for (const auto& [group, count] : unreadable_by_group_) add_series(by_group, count, {{"group", group}});
  return {crds, by_rule, by_crd, unreadable, by_group};
}

Value AuditSummary::totals() const {
  Value crds;
  for (const auto& [result, count] : crds_) crds.set(result, count);
  Value groups = Value::array();
  for (const auto& [group, count] : unreadable_by_group_) groups.push(group);
  return Value::object({{"crds", std::move(crds)}, {"unreadableGroups", std::move(groups)}});
}

}  // namespace crdgate
