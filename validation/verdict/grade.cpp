#include "validation/verdict/grade.hpp"

#include <algorithm>
#include <iterator>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/fingerprint.hpp"
#include "validation/verdict/change_messages.hpp"

namespace crdgate {
namespace {

using ScanOutcome = ListStatus::Outcome;

Finding& add_finding(const Change& change, Wording wording, const Evidence& evidence, FindingSink& sink) {
  Finding& finding = sink.add(*change.rule, {change.field, change.position, change.version},
                              std::move(wording.message), std::move(wording.fix));
  finding.change = &change;
  finding.fingerprint = fingerprint_of(finding.crd, change);
  finding.assumes_no_webhook = change.assumes_no_webhook;
  finding.evidence = evidence;
  return finding;
}

/// The worst that the change can do to an object of which nothing is known.
HarmLevel worst_unseen(const TriedChange& trial) {
  const VersionPair& pair = trial.pair;
  if (trial.is_schema_only && pair.kind == VersionPair::Kind::ended && pair.before->deprecated)
    return HarmLevel::minor;
  const Version* earlier = trial.stored.version(trial.change.version);
  const bool may_be_applied = earlier != nullptr && earlier->served;
  return worst_harm_of(trial.change, exposure_of(pair.kind, may_be_applied));
}

Evidence evidence_of(const TriedChange& trial) {
  const bool has_listed_all = trial.scan.status.complete();
  return {.risk = trial.change.risk,
          .found = trial.impact.worst(),
          .possible = has_listed_all ? trial.impact.gap.possible : worst_unseen(trial),
          .scan = has_listed_all && !trial.saw_all() ? ScanOutcome::failed : trial.scan.status.outcome,
          .objects_read = trial.scan.seen};
}

/// A finding names the objects at the worst level. An error also names those for which the harm alone would
/// be a warning, since they need the same repair.
void name_objects(Impact& impact, Finding& finding) {
  if (impact.harmed.empty()) return;
  impact.harmed.rbegin()->second.objects.move_to(finding);
  const auto minor = impact.harmed.find(HarmLevel::minor);
  if (impact.worst() != HarmLevel::serious || minor == impact.harmed.end()) return;
  finding.harmed_count += minor->second.objects.count;
  std::ranges::move(minor->second.objects.named, std::back_inserter(finding.objects));
}

/// Null if the change needs no finding.
Finding* grade(const TriedChange& trial, Impact& impact, const Version* read_at, FindingSink& sink) {
  const Change& change = trial.change;
  // The CRD's own rules tell how its versions differ. A finding about that is there only for the objects that
  // it harms.
  const bool is_only_for_objects = change.route.kind == Route::Kind::new_version ||
                                   change.rule == &changes::new_version_smaller ||
                                   change.rule == &changes::invalid_at_other_version;
  if (is_only_for_objects && impact.harmed.empty() && (trial.is_schema_only || trial.saw_all()))
    return nullptr;
  Finding& finding = add_finding(change, wording_of(trial), evidence_of(trial), sink);
  finding.is_incomplete = trial.has_gap();
  if (read_at != nullptr && trial.pair.kind != VersionPair::Kind::ended) finding.read_at = read_at->name;
  name_objects(impact, finding);
  return &finding;
}

/// No field of these has changed: the one change is that a smaller version is served. So they have one
/// fingerprint, and an author gets one finding.
std::vector<const Change*> losses_to_new_version(const VersionPair& pair) {
  std::vector<const Change*> losses;
  for (const Change& change : pair.diff.changes) {
    if (change.rule == &changes::new_version_smaller) losses.push_back(&change);
  }
  return losses;
}

void grade_pair(const Plan& plan, const VersionPair& pair, const Version* read_at, const ScanResult& result,
                std::span<Impact> impacts, bool is_schema_only, FindingSink& sink) {
  const auto trial_of = [&](const Change& change) {
    return TriedChange{change,        pair,         impacts[&change - pair.diff.changes.data()],
                       result,        *plan.stored, *plan.proposed,
                       is_schema_only};
  };
  const std::vector<const Change*> losses = losses_to_new_version(pair);
  const std::string fingerprint = losses.empty() ? "" : fingerprint_of(plan.proposed->name, losses);
  for (std::size_t c = 0; c < pair.diff.changes.size(); ++c) {
    const Change& change = pair.diff.changes[c];
    Finding* finding = grade(trial_of(change), impacts[c], read_at, sink);
    if (finding != nullptr && change.rule == &changes::new_version_smaller)
      finding->fingerprint = fingerprint;
  }
  if (!is_schema_only || losses.empty() || pair.kind != VersionPair::Kind::preferred) return;
  const Change& worst =
      *std::ranges::max(losses, {}, [&](const Change* loss) { return worst_unseen(trial_of(*loss)); });
  Finding& finding =
      add_finding(worst, wording_of_smaller_version(pair, losses), evidence_of(trial_of(worst)), sink);
  finding.field = "spec.versions";
  finding.position = pair.after->source.position();
  finding.fingerprint = fingerprint;
}

}  // namespace

void grade_changes(const Plan& plan, std::vector<ScanResult> results, const AnalysisOptions& options,
                   FindingSink& sink) {
  const bool is_schema_only = options.is_schema_only();
  for (const Change& change : plan.unscanned) {
    // A risky change that is not tried on the objects can trouble only the clients of its version.
    const bool breaks_an_api =
        is_schema_only && (change.risk != Risk::changes_behaviour || change.ends_subresource);
    add_finding(change, wording_of_unscanned(change, is_schema_only),
                {.risk = change.risk,
                 .possible = breaks_an_api ? change.worst_harm : HarmLevel::minor,
                 .scan = ScanOutcome::unavailable},
                sink);
  }
  for (std::size_t s = 0; s < plan.scans.size(); ++s) {
    for (std::size_t p = 0; p < plan.scans[s].pairs.size(); ++p) {
      grade_pair(plan, plan.scans[s].pairs[p], plan.scans[s].read_at, results[s], results[s].impacts[p],
                 is_schema_only, sink);
    }
  }
}

void grade_count(const Change& change, const Crd& stored, ObjectCount count, FindingSink& sink) {
  const bool has_objects = count.objects.count > 0;
  if (count.status.complete() && !has_objects) return;
  Finding& finding = add_finding(change, wording_of_count(change, stored, count),
                                 {.risk = change.risk,
                                  .found = has_objects ? HarmLevel::serious : HarmLevel::none,
                                  .scan = count.status.outcome},
                                 sink);
  finding.is_incomplete = !has_objects;
  count.objects.move_to(finding);
}

}  // namespace crdgate
