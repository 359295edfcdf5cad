#include "cli/commands/policy_file.hpp"

#include <algorithm>
#include <cstdio>
#include <set>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/report/baseline.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/terminal.hpp"
#include "validation/document/text.hpp"
#include "validation/verdict/catalogue.hpp"

namespace crdgate {
namespace {

/// The policy also serves `check` and the webhook, whose exemptions a comparison cannot be expected to use.
bool is_for_comparisons(const Exemption& exemption) {
  const auto is_about_updates = [](const std::string& id) {
    return find_rule(id)->category == Category::upgrade;
  };
  return exemption.users.empty() && exemption.groups.empty() &&
         (exemption.rules.empty() || std::ranges::any_of(exemption.rules, is_about_updates));
}

std::vector<IdleExemption> idle_exemptions(const Results& results, const Policy& policy) {
  std::set<std::size_t> used;
  std::set<std::string_view> accepted;
  for (const Checked& checked : results.checked) {
    for (const Suppression& suppression : checked.verdict.suppressions) {
      if (suppression.kind == Suppression::Kind::exemption) used.insert(suppression.exemption);
      accepted.insert(suppression.fingerprint);
    }
  }
  const bool saw_every_change = results.is_comparison && results.input_errors.empty();
  std::vector<IdleExemption> idle;
  for (std::size_t i = 0; i < policy.exemptions.size(); ++i) {
    Exemption exemption = policy.exemptions[i];
    if (exemption.has_expired(current_time())) {
      idle.push_back({IdleExemption::State::expired, std::move(exemption)});
      continue;
    }
    const bool names_changes = !exemption.changes.empty();
    std::erase_if(exemption.changes, [&](const std::string& change) { return accepted.contains(change); });
    const bool is_unused = names_changes ? !exemption.changes.empty() : !used.contains(i);
    if (is_unused && saw_every_change && is_for_comparisons(exemption))
      idle.push_back({IdleExemption::State::unused, std::move(exemption)});
  }
  return idle;
}

void note_idle_exemptions(Results& results, const PolicyFile& file) {
  constexpr std::size_t most_named = 10;
  std::vector<std::string> unused;
  std::vector<std::string> expired;
  for (const auto& [state, exemption] : results.idle_exemptions) {
    const std::string line = fmt::format("line {}", exemption.position.line);
    if (state == IdleExemption::State::expired) {
      expired.push_back(fmt::format("{} (ended on {})", line, exemption.expires));
    } else {
      unused.push_back(
          exemption.changes.empty() ? line : fmt::format("{} ({})", line, list_some(exemption.changes, 2)));
    }
  }
  if (!expired.empty()) {
    results.notes.push_back(fmt::format("{} in {} {} expired: {}", count_of(expired.size(), "exemption"),
                                        printable(file.path), expired.size() == 1 ? "has" : "have",
                                        list_some(expired, most_named)));
  }
  if (!unused.empty()) {
    results.notes.push_back(fmt::format(
        "{} in {} matched nothing here: {}. Remove an exemption once no branch and no cluster needs it",
        count_of(unused.size(), "exemption"), printable(file.path), list_some(unused, most_named)));
  }
}

bool fails_on_a_change(const Results& results, Severity least) {
  return std::ranges::any_of(results.checked, [&](const Checked& checked) {
    return std::ranges::any_of(checked.verdict.findings, [&](const Finding& finding) {
      return finding.change != nullptr && finding.severity >= least && !finding.is_suppressed;
    });
  });
}

}  // namespace

PolicyFile::PolicyFile(std::string from)
    : path(std::move(from)),
      text(path.empty() ? "" : read_file(path)),
      policy(parse_policy_file(text, path)) {}

ExitStatus report_or_emit_policy(Results results, const AnalysisFlags& flags, const PolicyFile& file) {
  const Severity fail_on = flags.report.fail_on;
  if (flags.emit_policy) {
    std::fputs(input_errors_text(results, supports_colour(stderr)).c_str(), stderr);
    write_stdout(baseline_policy(results,
                                 results.is_comparison ? fail_on : std::min(fail_on, Severity::warning),
                                 file.text, flags.excludes));
    return results.input_errors.empty() ? ExitStatus::success : ExitStatus::could_not_check;
  }
  results.idle_exemptions = idle_exemptions(results, file.policy);
  note_idle_exemptions(results, file);
  if (results.offers_acceptance && fails_on_a_change(results, fail_on)) {
    results.notes.emplace_back(
        "to accept a change that you make on purpose, run this with --emit-policy and no -o, and keep the "
        "change's line in the file that you give to --policy");
  }
  return print_report(std::move(results), flags.report);
}

}  // namespace crdgate
