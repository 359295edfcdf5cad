#include "validation/verdict/suppressions.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/time_formats.hpp"
#include "validation/rules/installed.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/verdict/catalogue.hpp"
#include "validation/verdict/old_faults.hpp"
#include "validation/verdict/path_patterns.hpp"
#include "validation/verdict/reply.hpp"
#include "validation/verdict/waiver.hpp"

namespace crdgate {
namespace {

/// No real annotation comes near it, and each entry is compared with each finding.
constexpr std::size_t max_waivers = 500;

constexpr Rule waiver_malformed{
    "waiver-malformed",
    Category::defect,
    Severity::warning,
    "An entry of the annotation `crdgate.dev/allow` names no rule, or `crdgate.dev/allow-until` is no time.",
    "It waives nothing.",
    {.part = Example::Part::crd,
     .bad = R"(
metadata:
  annotations:
    crdgate.dev/allow: 'field-remove:.spec.size@3'
)",
     .good = R"(
metadata:
  annotations:
    crdgate.dev/allow: 'field-removed:.spec.size@3'
)"},
};

bool applies(const Exemption& exemption, const Finding& finding, const Request& request) {
  const auto is_member = [&](const std::string& group) { return matches_any(exemption.groups, group); };
  const auto holds_field = [&](const std::string& field) { return is_within_pattern(finding.field, field); };
  const bool for_anyone = exemption.users.empty() && exemption.groups.empty();
  return (exemption.changes.empty() || std::ranges::count(exemption.changes, finding.fingerprint) > 0) &&
         (exemption.rules.empty() || std::ranges::count(exemption.rules, finding.rule->id) > 0) &&
         (exemption.crds.empty() || matches_any(exemption.crds, finding.crd)) &&
         (exemption.fields.empty() || std::ranges::any_of(exemption.fields, holds_field)) &&
         (exemption.versions.empty() || matches_any(exemption.versions, finding.version)) &&
         (exemption.files.empty() || matches_any_file(exemption.files, request.origin.file)) &&
         (for_anyone || (!request.user.empty() && matches_any(exemption.users, request.user)) ||
          std::ranges::any_of(request.groups, is_member));
}

/// A command appends to the annotation, so the newest entries are the last.
std::vector<Waiver> newest_of(std::vector<Waiver> waivers) {
  if (waivers.size() > max_waivers) waivers.erase(waivers.begin(), waivers.end() - max_waivers);
  return waivers;
}

/// Harm to stored objects is for the cluster's owner to accept, not for whoever wrote the manifest.
bool is_for_the_owner(const Finding& finding) {
  const std::optional<Evidence>& evidence = finding.evidence;
  return evidence && (evidence->risk > Risk::changes_behaviour || evidence->found != HarmLevel::none ||
                      evidence->scan == ListStatus::Outcome::unfinished);
}

/// The waivers of a request: on the stored CRD, and on the proposed one.
class RequestWaivers {
 public:
  RequestWaivers(const Request& request, const AnalysisOptions& options) {
    if (!options.policy.waivers) return;
    if (request.stored != nullptr) {
      generation_ = request.stored->generation();
      are_generations_from_manifest_ = came_with_manifest(*request.stored, true);
      stored_ = newest_of(standing_waivers(*request.stored, options.now));
      written_ = newest_of(parse_waivers(request.stored->annotation(waiver_annotation)));
    }
    if (request.proposed == nullptr) return;
    arriving_ = newest_of(parse_waivers(request.proposed->annotation(waiver_annotation)));
    if (has_waiver_time_passed(*request.proposed, options.now)) {
      std::erase_if(arriving_, [](const Waiver& waiver) { return waiver.generation.has_value(); });
    }
  }

  const Waiver* covering(const Finding& finding) const {
    const Waiver* waiver = find(stored_, finding);
    return waiver != nullptr || is_for_the_owner(finding) ? waiver : find(arriving_, finding);
  }

  /// For a finding that none covers: why a waiver that names it does not count. Else empty.
  std::string_view excuse_for(const Finding& finding) const {
    const Waiver* written = find(written_, finding);
    if (written != nullptr && written->generation && !are_generations_from_manifest_)
      return " (its waiver has ended)";
    const bool is_from_manifest = written != nullptr || find(arriving_, finding) != nullptr;
    return is_from_manifest ? " (a waiver that came with the manifest does not cover stored objects)" : "";
  }

 private:
  const Waiver* find(const std::vector<Waiver>& waivers, const Finding& finding) const {
    const auto found =
        std::ranges::find_if(waivers, [&](const Waiver& one) { return one.covers(finding, generation_); });
    return found != waivers.end() ? &*found : nullptr;
  }

  std::optional<std::int64_t> generation_;
  bool are_generations_from_manifest_ = false;
  std::vector<Waiver> stored_;
  /// All the entries on the stored CRD, also those that do not count.
  std::vector<Waiver> written_;
  std::vector<Waiver> arriving_;
};

}  // namespace

const RuleGroup suppression_rules{.title = "Old faults and waivers",
                                  .rules = {&old_faults, &waiver_malformed}};

void check_waivers(const Crd& proposed, FindingSink& sink) {
  const Value& end = proposed.metadata()["annotations"][waiver_end_annotation];
  if (!end.is_null() && !parse_rfc3339(end.text())) {
    sink.add(waiver_malformed, {"metadata.annotations", end.position},
             fmt::format("{} is not a time, so the waivers that name a generation waive nothing",
                         waiver_end_annotation),
             "Write it as in 2027-01-31T12:00:00Z, or remove it.");
  }
  for (const Waiver& waiver : parse_waivers(proposed.annotation(waiver_annotation))) {
    if (find_rule(waiver.rule) != nullptr) continue;
    const auto meant = nearest(waiver.rule, rule_ids());
    sink.add(
        waiver_malformed,
        {"metadata.annotations", proposed.source["metadata"]["annotations"][waiver_annotation].position()},
        fmt::format("{} in {} is not a rule, so it waives nothing", quote(waiver.rule), waiver_annotation),
        meant ? fmt::format("Did you mean {}?", quote(*meant))
              : "Write each entry as RULE[:FIELD][@GENERATION].");
    return;
  }
}

void check_standing_waivers(const Crd& installed, std::optional<std::chrono::sys_seconds> now,
                            FindingSink& sink) {
  std::vector<std::string> standing;
  bool has_no_end = false;
  for (const Waiver& waiver : standing_waivers(installed, now)) {
    if (find_rule(waiver.rule) == nullptr) continue;
    standing.push_back(quote(waiver.str()));
    has_no_end = has_no_end || !waiver.generation;
  }
  if (standing.empty()) return;
  sink.add(waiver_standing, {"metadata.annotations"},
           fmt::format("{} can let {} through: {}", count_of(standing.size(), "waiver"),
                       has_no_end ? "any later change" : "the next change", list_some(standing, 5)),
           fmt::format("Once the change is made, run `kubectl annotate crd {} {}-`.",
                       shell_word(printable(installed.name)), waiver_annotation));
}

std::vector<Suppression> suppress(Findings& findings, const Request& request,
                                  const AnalysisOptions& options) {
  const Policy& policy = options.policy;
  const RequestWaivers waivers(request, options);
  std::vector<Suppression> suppressions;
  for (Finding& finding : findings) {
    if (finding.severity < (finding.rule == &not_checked ? Severity::error : Severity::warning)) continue;
    const std::vector<std::size_t> candidates =
        policy.exemption_index.candidates(finding, request.origin.file);
    const auto first_exemption = [&](bool is_expired) {
      const auto found = std::ranges::find_if(candidates, [&](std::size_t place) {
        const Exemption& one = policy.exemptions[place];
        return applies(one, finding, request) && one.has_expired(options.now) == is_expired;
      });
      return found != candidates.end() ? &policy.exemptions[*found] : nullptr;
    };
    Suppression suppression{.rule = finding.rule, .field = finding.field, .change = finding.change};
    if (const Exemption* exemption = first_exemption(false)) {
      suppression.kind = Suppression::Kind::exemption;
      suppression.reason = exemption->reason;
      suppression.exemption = static_cast<std::size_t>(exemption - policy.exemptions.data());
      finding.message += " (exempted by the policy)";
    } else if (const Waiver* waiver = waivers.covering(finding)) {
      suppression.kind = Suppression::Kind::waiver;
      suppression.reason = waiver->str();
      if (finding.severity == Severity::error) suppression.given_up = statement_of(finding);
      finding.message += " (waived by annotation)";
    } else {
      if (const Exemption* expired = first_exemption(true))
        finding.message += fmt::format(" (its exemption ended on {})", expired->expires);
      if (finding.severity == Severity::error) finding.message += waivers.excuse_for(finding);
      continue;
    }
    suppression.fingerprint = finding.fingerprint;
    suppressions.push_back(std::move(suppression));
    finding.is_suppressed = true;
  }
  return suppressions;
}

}  // namespace crdgate
