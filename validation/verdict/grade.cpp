#include "validation/verdict/grade.hpp"

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/document/text.hpp"
#include "validation/model/path.hpp"

namespace crdgate {
namespace {

using HarmLevel = Evidence::Harm;
using ScanOutcome = ListStatus::Outcome;

std::string plural_of(const Crd& crd) {
  return printable(shorten(crd.names.plural, 63));
}

/// What can happen to objects that nobody has looked at.
std::string possible_harm(const Change& change) {
  return fmt::format("{}, so existing objects can {}", change.what,
                     change.risk == Risk::drops_data ? "lose data" : "become invalid");
}

std::string harm_through_version(const Change& change) {
  return change.risk == Risk::drops_data
             ? fmt::format("{}, so a write through {} can erase data", change.what, quote(change.version))
             : fmt::format("a write through {} now refuses {}", quote(change.version), change.refused);
}

std::string effect_of(const Impact& impact) {
  if (impact.lose_data > 0) return "lose data";
  return "be " + violation_effect(impact.harmed.count, impact.invalid, impact.frozen);
}

/// For someone who installs a CRD that others wrote, and so can change only the objects.
std::string fix_for_installer(const Change& change, const VersionPair& pair, const Crd& stored) {
  if (pair.kind == VersionPair::Kind::written_through) {
    return fmt::format("Do not write those objects through {}.", quote(change.version));
  }
  if (pair.kind == VersionPair::Kind::stored && !pair.before->storage && !pair.after->storage) {
    return fmt::format("Run `{}` first.", migrate_command(stored.name));
  }
  if (change.is_new_field) {
    return "The installed CRD prunes this field. Waive this, and set the field in those objects right after "
           "the "
           "update, or stay on the installed release.";
  }
  return change.risk == Risk::drops_data
             ? "Back those objects up and clear the field in them first, or stay on the installed release."
             : "Correct those objects first, or stay on the installed release.";
}

class Grader {
 public:
  Grader(const Plan& plan, const AnalysisOptions& options, FindingSink& sink)
      : stored_(*plan.stored),
        plural_(plural_of(stored_)),
        is_schema_only_(options.is_schema_only()),
        sink_(sink) {}

  /// A risky change to a version that holds no objects can only trouble its clients.
  void grade_unscanned(const Change& change) {
    Finding& finding = add(change, ScanOutcome::unavailable);
    if (change.risk == Risk::changes_behaviour) return;
    finding.message = harm_through_version(change);
    if (is_schema_only_) return;
    finding.evidence->possible = HarmLevel::minor;
    finding.fix = fmt::format("Check the manifests and clients that use {}.", quote(change.version));
  }

  void grade_end(const VersionPair& pair, Impact& impact, const ScanResult& scan) {
    const bool saw_all = scan.status.complete() && impact.unchecked.count == 0;
    const bool is_removed = pair.after == nullptr;
    Finding& finding = add(pair.diff.changes.front(), outcome_of(impact, scan));
    if (is_schema_only_) {
      if (pair.before->deprecated) finding.evidence->possible = HarmLevel::minor;
      if (pair.before->served) finding.message += ", so its clients get a 404";
      if (!is_removed) return;
      finding.message +=
          "; a cluster that has ever stored objects at it refuses this CRD until they are migrated";
      finding.fix += fmt::format(" Tell users to run `{}` before they upgrade.",
                                 migrate_command(stored_.name, pair.before->name));
      return;
    }
    const bool is_harmful = impact.harmed.count > 0;
    ObjectTally& named = is_harmful ? impact.harmed : impact.barely_harmed;
    finding.fix = "Check that no client reads through it.";
    if (named.count > 0) {
      finding.evidence->found = is_harmful ? HarmLevel::serious : HarmLevel::minor;
      finding.message +=
          is_harmful
              ? fmt::format("; applying {} stored {} would fail, since {} wrote them through it: {}",
                            share_of(named, scan), plural_, impact.managers_of_harmed.str(), named.names())
              : fmt::format("; {} once wrote {} stored {} through it{}: {}",
                            impact.managers_of_barely_harmed.str(), share_of(named, scan), plural_,
                            is_removed ? ", so a server-side apply of those would fail" : "", named.names());
      finding.fix = fmt::format("{} their manifests and clients to another version, and run `{}`.",
                                pair.before->storage
                                    ? "Install a release that serves it and stores another version. Then move"
                                    : "First move",
                                migrate_command(stored_.name, pair.before->name));
      named.move_to(finding);
    } else if (saw_all) {
      finding.message += fmt::format("; no stored object was written through it, of {} checked", scan.seen);
    }
    if (!saw_all) describe_gaps(finding, impact, scan);
  }

  void grade(const Change& change, const VersionPair& pair, Impact& impact, const ScanResult& scan,
             const Version* read_at) {
    const bool is_indirect = pair.kind == VersionPair::Kind::written_through;
    ObjectTally& named = impact.harmed.count > 0 ? impact.harmed : impact.barely_harmed;
    const bool saw_all = scan.status.complete() && impact.unchecked.count == 0;
    // The CRD's own rules tell of a smaller version. This finding is only there to name the objects.
    if (change.rule == &changes::new_version_smaller && named.count == 0 && (saw_all || is_schema_only_))
      return;

    Finding& finding = add(change, outcome_of(impact, scan));
    if (read_at != nullptr) finding.read_at = read_at->name;
    if (is_indirect && !is_schema_only_) finding.evidence->possible = HarmLevel::minor;
    if (is_indirect) finding.message = harm_through_version(change);
    if (named.count > 0) {
      finding.evidence->found = impact.beyond_status && !is_indirect ? HarmLevel::serious : HarmLevel::minor;
      finding.message += describe_harm(impact, named, scan);
      finding.fix = fix_for_installer(change, pair, stored_);
      named.move_to(finding);
    } else if (change.risk == Risk::changes_behaviour) {
      return;
    } else if (saw_all) {
      finding.message += scan.seen == 0
                             ? fmt::format("; there are no stored {} to harm", plural_)
                             : fmt::format("; no stored object is harmed, of {} checked", scan.seen);
      finding.fix = "Check that no manifest or client relies on the old schema.";
    } else if (is_schema_only_) {
      if (!is_indirect) finding.message = possible_harm(change);
      return;
    }
    if (!saw_all) describe_gaps(finding, impact, scan);
  }

 private:
  static ScanOutcome outcome_of(const Impact& impact, const ScanResult& scan) {
    return scan.status.complete() && impact.unchecked.count > 0 ? ScanOutcome::failed : scan.status.outcome;
  }

  static std::string share_of(const ObjectTally& named, const ScanResult& scan) {
    return scan.status.complete() ? fmt::format("{} of {}", named.count, scan.seen)
                                  : fmt::format("at least {} of the", named.count);
  }

  Finding& add(const Change& change, ScanOutcome scan) {
    Finding& finding =
        sink_.add(*change.rule, {change.field, change.position, change.version}, change.what, change.fix);
    finding.keyword = change.keyword;
    finding.assumes_no_webhook = change.assumes_no_webhook;
    finding.is_new_field = change.is_new_field;
    finding.evidence = {
        .risk = change.risk,
        .possible = is_within(change.field, ".status") ? HarmLevel::minor : HarmLevel::serious,
        .scan = scan};
    return finding;
  }

  std::string describe_harm(const Impact& impact, const ObjectTally& named, const ScanResult& scan) const {
    return fmt::format("; {} stored {} would {}: {}{}", share_of(named, scan), plural_,
                       impact.harmed.count > 0 ? effect_of(impact) : "lose only an empty object",
                       named.names(),
                       impact.harmed.count > 0 && impact.lose_data == 0
                           ? "; " + violation_consequence(impact.frozen > 0, impact.status_frozen)
                           : "");
  }

  void describe_gaps(Finding& finding, const Impact& impact, const ScanResult& scan) const {
    finding.is_incomplete = true;
    if (impact.unchecked.count > 0) {
      finding.message += fmt::format("; {} of {} stored {} {} not checked ({}): {}", impact.unchecked.count,
                                     scan.seen, plural_, impact.unchecked.count == 1 ? "was" : "were",
                                     impact.unchecked.names(), printable(impact.unchecked_cause));
    }
    if (!scan.status.complete()) {
      finding.message +=
          fmt::format("; the stored {} were not {}: {}", plural_,
                      scan.seen == 0 ? "checked" : fmt::format("all checked ({} read)", scan.seen),
                      printable(scan.status.cause));
    }
    if (finding.harmed_count > 0) return;
    finding.fix = scan.status.complete() ? "Try the new CRD with those objects in a test cluster."
                                         : printable(scan.status.fix);
  }

  const Crd& stored_;
  std::string plural_;
  bool is_schema_only_;
  FindingSink& sink_;
};

/// A change that hits every object alike.
struct LossOfAll {
  const Rule& rule;
  Location location;
  /// As in "2 stored objects would be ...".
  std::string_view outcome;
  const char* fix;
};

void grade_loss_of_all(const Crd& crd, const LossOfAll& loss, ObjectCount count, FindingSink& sink) {
  const bool saw_all = count.status.complete();
  const bool has_objects = count.objects.count > 0;
  if (saw_all && !has_objects) return;
  Finding& finding =
      has_objects
          ? sink.add(loss.rule, loss.location,
                     fmt::format("{}{} would be {}: {}", saw_all ? "" : "at least ",
                                 count_of(count.objects.count, "stored object"), loss.outcome,
                                 count.objects.names()),
                     loss.fix)
          : sink.add(loss.rule, loss.location,
                     fmt::format("all stored {} would be {}; whether there are any was not checked: {}",
                                 plural_of(crd), loss.outcome, printable(count.status.cause)),
                     printable(count.status.fix));
  finding.is_incomplete = !has_objects;
  finding.evidence = {.risk = Risk::loses_objects,
                      .found = has_objects ? HarmLevel::serious : HarmLevel::none,
                      .scan = count.status.outcome};
  count.objects.move_to(finding);
}

}  // namespace

void grade_changes(const Plan& plan, std::vector<ScanResult> results, const AnalysisOptions& options,
                   FindingSink& sink) {
  Grader grader(plan, options, sink);
  for (const Change& change : plan.unscanned) grader.grade_unscanned(change);
  for (std::size_t s = 0; s < plan.scans.size(); ++s) {
    for (std::size_t p = 0; p < plan.scans[s].pairs.size(); ++p) {
      const VersionPair& pair = plan.scans[s].pairs[p];
      if (pair.kind == VersionPair::Kind::ended) {
        grader.grade_end(pair, results[s].impacts[p].front(), results[s]);
        continue;
      }
      for (std::size_t c = 0; c < pair.diff.changes.size(); ++c) {
        grader.grade(pair.diff.changes[c], pair, results[s].impacts[p][c], results[s], plan.scans[s].read_at);
      }
    }
  }
}

void grade_deletion(const Crd& stored, ObjectCount count, FindingSink& sink) {
  grade_loss_of_all(stored,
                    {changes::crd_deleted,
                     {"", stored.source.position()},
                     "deleted with the CRD",
                     "Back the objects up and delete them first, or leave the CRD installed."},
                    std::move(count), sink);
}

void grade_removal_by_helm(const Crd& stored, std::string_view cause, Position position, ObjectCount count,
                           FindingSink& sink) {
  const std::string outcome = fmt::format("deleted by helm upgrade, because {}", cause);
  grade_loss_of_all(
      stored,
      {changes::crd_deleted,
       {"", position},
       outcome,
       "First give the installed CRD the annotation helm.sh/resource-policy: keep, by a release that "
       "still has it in templates/ or with kubectl annotate."},
      std::move(count), sink);
}

void grade_last_version_unserved(const Plan& plan, ObjectCount count, FindingSink& sink) {
  grade_loss_of_all(*plan.stored,
                    {changes::last_version_unserved,
                     {"spec.versions", plan.proposed->source["spec"]["versions"].position()},
                     "unreachable, because no version is served",
                     "Keep a version served until the objects are gone."},
                    std::move(count), sink);
}

}  // namespace crdgate
