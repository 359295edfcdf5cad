#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "cli/report/audit_results.hpp"
#include "cli/report/phrases.hpp"
#include "cli/report/terminal.hpp"
#include "validation/document/text.hpp"
#include "validation/model/names.hpp"
#include "validation/rules/conflicts.hpp"
#include "validation/rules/installed.hpp"

namespace crdgate {
namespace {

constexpr std::size_t names_shown = 5;

/// Whether the rule is about this cluster's state, which its administrator can fix, and not about the
/// operator.
bool is_cluster_state(const Rule* rule) {
  return std::ranges::count(installed_rules.rules, rule) + std::ranges::count(conflict_rules.rules, rule) >
             0 &&
         rule != &name_shadows_other_group;
}

/// An API group, which usually means one operator.
struct Group {
  std::size_t count(Severity severity) const {
    return std::ranges::count(findings, severity, [](const Finding* finding) { return finding->severity; });
  }
  std::tuple<std::size_t, bool, std::size_t> compute_rank() const {
    const bool has_state_finding =
        std::ranges::any_of(findings, [](const Finding* one) { return is_cluster_state(one->rule); });
    return std::tuple(count(Severity::error), has_state_finding, count(Severity::warning));
  }
  std::string installed_by() const { return list_some(std::vector(installers.begin(), installers.end()), 2); }

  std::string name;
  std::size_t crds = 0;
  std::set<std::string> installers;
  std::vector<const Finding*> findings;
  std::tuple<std::size_t, bool, std::size_t> rank;
};

/// The groups that have findings, worst first.
std::vector<Group> groups_of(const ClusterAudit& audit) {
  std::map<std::string_view, Group> by_name;
  for (const AuditedCrd& crd : audit.crds) {
    Group& group = by_name[group_of(crd.name)];
    ++group.crds;
    if (!crd.installer.empty()) group.installers.insert(crd.installer);
    for (const Finding& finding : crd.verdict.findings) group.findings.push_back(&finding);
  }
  std::vector<Group> groups;
  for (auto& [name, group] : by_name) {
    group.name = printable(name);
    std::ranges::stable_sort(group.findings, {}, [](const Finding* one) {
      return std::tuple(-static_cast<int>(one->severity), !is_cluster_state(one->rule), one->rule->id);
    });
    group.rank = group.compute_rank();
    if (!group.findings.empty()) groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::rank);
  return groups;
}

class AuditWriter {
 public:
  AuditWriter(const ClusterAudit& audit, const ReportOptions& options, bool colour)
      : audit_(audit), fold_(options.fold), paint_{colour} {}

  std::string write() {
    const std::vector<Group> groups = groups_of(audit_);
    summary();
    table(groups);
    unchecked();
    for (const Group& group : groups) details(group);
    next_steps();
    return std::move(text_);
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(fmt::format(format, std::forward<Arguments>(arguments)...));
    text_.erase(text_.find_last_not_of(' ') + 1).append("\n");
  }

  void summary() {
    std::size_t denied = 0;
    std::size_t warned = 0;
    std::size_t unchecked = 0;
    std::size_t exempted = 0;
    for (const AuditedCrd& crd : audit_.crds) {
      const bool has_warning =
          std::ranges::count(crd.verdict.findings, Severity::warning, &Finding::severity) > 0;
      for (const Finding& finding : crd.verdict.findings) {
        after_upgrade_ += finding.follows_upgrade ? 1 : 0;
        has_error_today_ =
            has_error_today_ || (finding.severity == Severity::error && !finding.follows_upgrade);
      }
      denied += crd.verdict.denies() ? 1 : 0;
      unchecked += !crd.verdict.denies() && !crd.unchecked.empty() ? 1 : 0;
      warned += !crd.verdict.denies() && crd.unchecked.empty() && has_warning ? 1 : 0;
      exempted += crd.verdict.suppressions.size();
    }
    const AuditedCluster& cluster = audit_.cluster;
    line("{}", paint_(bold, fmt::format("{} at {}{}", count_of(audit_.crds.size(), "CRD"),
                                        printable(cluster.server),
                                        cluster.release ? ", Kubernetes " + cluster.release->str() : "")));
    if (cluster.checked_for) line("Checked for Kubernetes {}.", cluster.checked_for->str());
    if (const std::string note = note_on_release(cluster.newest_named()); !note.empty()) line("{}.", note);
    line("{:>6} with errors{}", denied, denied > 0 ? ", which would be denied if installed again" : "");
    if (unchecked > 0) line("{:>6} not fully checked", unchecked);
    line("{:>6} with warnings only", warned);
    line("{:>6} clean", audit_.crds.size() - denied - unchecked - warned);
    if (exempted > 0) line("{} exempted or waived; --show-info shows which.", count_of(exempted, "finding"));
    line("{}", audit_.scanned_objects ? "Stored objects were checked too."
                                      : "Stored objects were not read; --scan-objects checks them.");
  }

  void table(const std::vector<Group>& groups) {
    if (groups.empty()) return;
    std::size_t width = std::string_view("API GROUP").size();
    for (const Group& group : groups) width = std::max(width, group.name.size());
    line("\n{}",
         paint_(bold, fmt::format("{:{}}  CRDS  ERRORS  WARNINGS  INSTALLED BY", "API GROUP", width)));
    for (const Group& group : groups) {
      line("{:{}}  {:>4}  {:>6}  {:>8}  {}", group.name, width, group.crds, group.count(Severity::error),
           group.count(Severity::warning), group.installed_by());
    }
  }

  void unchecked() {
    std::map<std::string_view, std::vector<std::string>> by_cause;
    for (const AuditedCrd& crd : audit_.crds) {
      for (const std::string& cause : crd.unchecked) by_cause[cause].push_back(printable(crd.name));
    }
    if (!by_cause.empty()) line("\n{}", paint_(bold, "Unchecked"));
    for (const auto& [cause, names] : by_cause) {
      line("  {}: {}", count_of(names.size(), "CRD"), cause);
      line("      {}", list_some(names, fold_ ? names_shown : names.size()));
      folded_ = folded_ || (fold_ && names.size() > names_shown);
    }
  }

  void details(const Group& group) {
    line("\n{}{}{}", paint_(bold, group.name), group.installers.empty() ? "" : ", installed by ",
         group.installed_by());
    for (std::span<const Finding* const> rest = group.findings; !rest.empty();) {
      const auto end = std::ranges::find_if(rest, [first = rest.front()](const Finding* other) {
        return other->rule != first->rule || other->severity != first->severity;
      });
      run_of_one_rule({rest.begin(), end});
      rest = {end, rest.end()};
    }
  }

  /// Urgent findings are shown for each CRD. Others are shown once, since an operator's CRDs tend to repeat
  /// them.
  void run_of_one_rule(std::span<const Finding* const> run) {
    const bool is_urgent = run.front()->severity == Severity::error || is_cluster_state(run.front()->rule);
    std::map<std::string_view, std::size_t> shown;
    std::set<std::string_view> left_in;
    std::size_t left = 0;
    for (const Finding* one : run) {
      if (!fold_ || one == run.front() ||
          ((is_urgent || one->follows_upgrade) && shown[one->crd] < names_shown)) {
        ++shown[one->crd];
        finding(*one);
      } else {
        ++left;
        left_in.insert(one->crd);
      }
    }
    if (left == 0) return;
    folded_ = true;
    line("      {}",
         paint_(faint, fmt::format("and {} more of this rule in {}", left, count_of(left_in.size(), "CRD"))));
  }

  void finding(const Finding& one) {
    line("  {} {} {}", paint_(style_of(one.severity), fmt::format("{}:", name_of(one.severity))),
         subject_of({.name = one.crd}, one), paint_(faint, fmt::format("[{}]", one.rule->id)));
    line("      {}", one.message);
    std::vector<std::string> objects;
    objects.reserve(one.objects.size());
    for (const HarmedObject& object : one.objects) objects.push_back(printable(object.qualified_name()));
    if (!objects.empty()) {
      objects.resize(fold_ ? std::min(objects.size(), names_shown) : objects.size());
      line("      {} {}", paint_(bold, "objects:"), list_first(objects, one.harmed_count));
    }
    if (!one.fix.empty()) line("      {} {}", paint_(bold, "fix:"), one.fix);
  }

  void next_steps() {
    if (folded_ || has_error_today_ || after_upgrade_ > 0) line("");
    if (folded_) line("--no-fold shows what was left out, and `crdgate rules RULE` explains a rule.");
    if (after_upgrade_ > 0) {
      line("The upgrade to {} brings {}. Correct those before you upgrade the cluster.",
           audit_.cluster.checked_for->str(), count_of(after_upgrade_, "finding"));
    }
    if (has_error_today_) {
      line("The {}errors never block an update of these CRDs, but would block a restore or a new cluster.",
           after_upgrade_ > 0 ? "other " : "");
      line("`crdgate audit --emit-policy` prints exemptions that allow them.");
    }
  }

  const ClusterAudit& audit_;
  bool fold_;
  Paint paint_;
  std::size_t after_upgrade_ = 0;
  bool has_error_today_ = false;
  bool folded_ = false;
  std::string text_;
};

}  // namespace

std::string audit_text(const ClusterAudit& audit, const ReportOptions& options, bool colour) {
  return AuditWriter(audit, options, colour).write();
}

}  // namespace crdgate
