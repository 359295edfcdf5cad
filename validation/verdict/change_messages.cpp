#include "validation/verdict/change_messages.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_field_shown = 200;

std::string plural_of(const Crd& crd) {
  constexpr std::size_t longest_plural = 63;
  return printable(shorten(crd.names.plural, longest_plural));
}

/// Whether the harm comes with a write through the change's version, and not with the update itself.
bool needs_a_write(const TriedChange& tried) {
  switch (tried.pair.kind) {
    case VersionPair::Kind::preferred:
    case VersionPair::Kind::written_through: return true;
    case VersionPair::Kind::stored: return tried.change.risk != Risk::drops_data;
    default: return false;
  }
}

std::string harm_through_version(const Change& change) {
  if (change.risk == Risk::changes_behaviour) return change.describe();
  return change.risk == Risk::drops_data
             ? fmt::format("{}, so a write through {} can erase data", change.describe(),
                           quote(change.version))
             : fmt::format("a write through {} now refuses {}", quote(change.version), change.refused);
}

/// "2 of 140 stored backups".
std::string share_of(const ObjectTally& objects, const TriedChange& tried) {
  const std::string plural = plural_of(tried.stored);
  return tried.scan.status.complete()
             ? fmt::format("{} of {} stored {}", objects.count, tried.scan.seen, plural)
             : fmt::format("at least {} of the stored {}", objects.count, plural);
}

std::string describe_harm(const TriedChange& tried) {
  const auto& [level, tally] = *tried.impact.harmed.rbegin();
  const bool is_refused = level != HarmLevel::doubtful && tally.lose_data == 0;
  std::string text =
      fmt::format("; {} would {}: {}", share_of(tally.objects, tried),
                  level == HarmLevel::doubtful ? "lose only an empty object"
                  : is_refused ? "be " + violation_effect(tally.objects.count, tally.invalid, tally.frozen)
                               : "lose data",
                  tally.objects.names());
  if (tried.pair.kind == VersionPair::Kind::converted) {
    text += is_refused ? "; the webhook refuses to convert them"
                       : fmt::format("; {} does not come back", shorten(tally.field, longest_field_shown));
  } else if (level == HarmLevel::serious && needs_a_write(tried)) {
    const bool is_kubectl = tried.pair.kind == VersionPair::Kind::preferred && !is_refused;
    text += is_kubectl ? "; kubectl writes through that version by default"
                       : "; they are applied through that version";
  } else if (is_refused) {
    text += (needs_a_write(tried) ? "; through that version, " : "; ") +
            violation_consequence(tally.frozen > 0, tally.status_frozen);
  }
  const auto minor = tried.impact.harmed.find(HarmLevel::minor);
  if (level == HarmLevel::serious && minor != tried.impact.harmed.end()) {
    text += fmt::format("; it does lesser harm to {}", minor->second.objects.names());
  }
  return text;
}

/// For someone who installs a CRD that others wrote, and so can change only the objects.
std::string fix_for_installer(const TriedChange& tried) {
  const Change& change = tried.change;
  const VersionPair& pair = tried.pair;
  if (pair.kind == VersionPair::Kind::converted)
    return "Stay on the installed release until its conversion webhook keeps every value.";
  if (needs_a_write(tried) && tried.impact.worst() != HarmLevel::serious) {
    return fmt::format("Do not write those objects through {}.{}", quote(change.version),
                       pair.after == tried.proposed.preferred_version()
                           ? " kubectl label and kubectl edit use that version by default."
                           : "");
  }
  if (!needs_a_write(tried) && pair.kind == VersionPair::Kind::stored && !pair.before->storage &&
      !pair.after->storage) {
    return fmt::format("Run `{}` first.", migrate_command(tried.stored.name));
  }
  if (renames_on_retiring(change, tried.stored, tried.proposed)) {
    return fmt::format(
        "It seems to be renamed to {}, so do not clear it yet. Run `{} --keep-fields`, and then move the values to the new field.",
        shorten(change.renamed_to, longest_field_shown),
        retire_command(tried.stored, tried.proposed, change.route.from));
  }
  if (!change.renamed_to.empty() && tried.impact.worst() != HarmLevel::serious) {
    return fmt::format("It seems to be renamed to {}: set that in those objects.",
                       shorten(change.renamed_to, longest_field_shown));
  }
  if (!change.renamed_to.empty()) {
    return fmt::format(
        "It seems to be renamed to {}, so do not clear it. Back those objects up, waive this and update. Then restore the backup, and copy the values to the new field. Or stay on the installed release.",
        shorten(change.renamed_to, longest_field_shown));
  }
  if (change.was_required) {
    return "The installed CRD requires this field, so it cannot be cleared. Back those objects up, waive this and update. If you still need the values, restore the backup, and copy them to the new fields. Or stay on the installed release.";
  }
  if (change.is_new_field) {
    return "The installed CRD prunes this field. Waive this, and set the field in those objects right after the update, or stay on the installed release.";
  }
  return change.risk == Risk::drops_data
             ? "Back those objects up and clear the field in them first, or stay on the installed release."
             : "Correct those objects first, or stay on the installed release.";
}

const char* consequence_for_author(const Change& change) {
  if (change.risk == Risk::drops_data) return ", so existing objects can lose data";
  if (change.refuses_only_edits) return ", so edits that were allowed can be refused";
  if (change.former_default != nullptr) return "; a manifest that relies on the old default can be refused";
  // The change of a default has a consequence in its own words.
  return change.alteration == Alteration::adds ? "; that can make them invalid"
                                               : ", so existing objects can become invalid";
}

Wording wording_of_schema_change(const TriedChange& tried) {
  const Change& change = tried.change;
  Wording wording{needs_a_write(tried) ? harm_through_version(change) : change.describe(),
                  std::string(change.fix)};
  if (!tried.impact.harmed.empty()) return {wording.message + describe_harm(tried), fix_for_installer(tried)};
  if (change.risk == Risk::changes_behaviour) return wording;
  if (tried.saw_all()) {
    wording.message += tried.scan.seen == 0
                           ? fmt::format("; there are no stored {} to harm", plural_of(tried.stored))
                           : fmt::format("; no stored object is harmed, of {} checked", tried.scan.seen);
    wording.fix = tried.pair.kind == VersionPair::Kind::converted && tried.pair.after->storage
                      ? fmt::format("Then run `{}`.", migrate_command(tried.stored.name))
                      : "Check that no manifest or client relies on the old schema.";
  } else if (tried.is_schema_only && !needs_a_write(tried)) {
    wording.message += consequence_for_author(change);
  }
  return wording;
}

Wording wording_of_version_end(const TriedChange& tried) {
  const Version& version = *tried.pair.before;
  const bool is_removed = tried.pair.after == nullptr;
  const std::string migration = retire_command(tried.stored, tried.proposed, version.name);
  Wording wording{tried.change.describe(), std::string(tried.change.fix)};
  if (tried.is_schema_only) {
    if (version.served) wording.message += ", so its clients get a 404";
    if (!is_removed) return wording;
    wording.message +=
        "; a cluster that has ever stored objects at it refuses this CRD until they are migrated";
    wording.fix += fmt::format(" Tell users to run `{}` before they upgrade.", migration);
    return wording;
  }
  wording.fix = "Check that no client reads through it.";
  if (tried.impact.harmed.empty()) {
    if (tried.saw_all())
      wording.message +=
          fmt::format("; no stored object was written through it, of {} checked", tried.scan.seen);
    return wording;
  }
  const auto& [level, tally] = *tried.impact.harmed.rbegin();
  const std::string share = share_of(tally.objects, tried);
  wording.message += level == HarmLevel::serious
                         ? fmt::format("; applying {} would fail, since {} wrote them through it: {}", share,
                                       tally.managers.str(), tally.objects.names())
                         : fmt::format("; {} once wrote {} through it{}: {}", tally.managers.str(), share,
                                       is_removed ? ", so a server-side apply of those would fail" : "",
                                       tally.objects.names());
  if (needs_webhook_first(tried.stored, tried.proposed, version.name)) {
    wording.fix = fmt::format(
        "First install this CRD with served: true on that version. Then move their manifests and clients to another, and run `{}`.",
        migration);
    return wording;
  }
  const Version* successor = tried.proposed.readable_version();
  const bool is_successor_new = successor != nullptr && tried.stored.version(successor->name) == nullptr;
  wording.fix =
      is_successor_new && version.storage
          ? fmt::format("Run `{}`, and move their manifests and clients to that version.", migration)
          : fmt::format("First move their manifests and clients to another version, and run `{}`.",
                        migration);
  return wording;
}

std::string describe_gaps(const TriedChange& tried) {
  const ScanResult& scan = tried.scan;
  const ObjectTally& unchecked = tried.impact.unchecked;
  const std::string plural = plural_of(tried.stored);
  std::string text;
  if (unchecked.count > 0) {
    text = fmt::format("; {} of {} stored {} {} not checked ({}): {}", unchecked.count, scan.seen, plural,
                       unchecked.count == 1 ? "was" : "were", unchecked.names(),
                       printable(tried.impact.gap.cause));
  }
  if (!scan.status.complete()) {
    text += fmt::format("; the stored {} were not {}: {}", plural,
                        scan.seen == 0 ? "checked" : fmt::format("all checked ({} read)", scan.seen),
                        printable(scan.status.cause));
  }
  return text;
}

std::string fix_for_gaps(const TriedChange& tried) {
  if (!tried.scan.status.complete()) return printable(tried.scan.status.fix);
  return tried.impact.gap.fix.empty() ? "Try the new CRD with those objects in a test cluster."
                                      : tried.impact.gap.fix;
}

}  // namespace

bool renames_on_retiring(const Change& change, const Crd& stored, const Crd& proposed) {
  return !change.renamed_to.empty() && change.route.kind == Route::Kind::storage_moves &&
         proposed.version(change.route.from) == nullptr && stored.version(change.version) != nullptr;
}

Wording wording_of(const TriedChange& tried) {
  Wording wording = tried.pair.kind == VersionPair::Kind::ended ? wording_of_version_end(tried)
                                                                : wording_of_schema_change(tried);
  if (!tried.has_gap()) return wording;
  return {wording.message + describe_gaps(tried),
          tried.impact.worst() == HarmLevel::serious ? wording.fix : fix_for_gaps(tried)};
}

Wording wording_of_unscanned(const Change& change, bool is_schema_only) {
  if (change.ends_subresource && !is_schema_only) return {change.describe(), "Check that no client uses it."};
  const bool is_for_clients = change.risk != Risk::changes_behaviour && !is_schema_only;
  return {harm_through_version(change),
          is_for_clients ? fmt::format("Check the manifests and clients that use {}.", quote(change.version))
                         : std::string(change.fix)};
}

Wording wording_of_smaller_version(const VersionPair& pair, std::span<const Change* const> losses) {
  constexpr std::size_t most_fields_named = 5;
  std::vector<std::string> fields;
  std::ranges::transform(losses, std::back_inserter(fields), &Change::field);
  return {
      fmt::format(
          "kubectl now prefers {}, which cannot hold all that {} does, so even kubectl label erases values of {}",
          quote(pair.after->name), quote(pair.before->name), list_some(fields, most_fields_named)),
      "Give both versions the same fields, add a conversion webhook, or do not serve that version yet."};
}

Wording wording_of_count(const Change& change, const Crd& stored, const ObjectCount& count) {
  if (count.objects.count == 0) {
    return {fmt::format("all stored {} would be {}; whether there are any was not checked: {}",
                        plural_of(stored), change.outcome, printable(count.status.cause)),
            printable(count.status.fix)};
  }
  return {fmt::format("{}{} would be {}: {}", count.status.complete() ? "" : "at least ",
                      count_of(count.objects.count, "stored object"), change.outcome, count.objects.names()),
          std::string(change.fix)};
}

}  // namespace crdgate
