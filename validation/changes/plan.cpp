#include "validation/changes/plan.hpp"

#include <algorithm>
#include <limits>

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_surface.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using PairKind = VersionPair::Kind;

constexpr const char* keep_in_both = "Give both versions the field, or use a conversion webhook.";

bool drops_data(const Change& change) {
  return change.risk == Risk::drops_data;
}

/// A default seldom makes an object invalid, but the API server does not validate every default.
bool may_harm(const Change& change) {
  return change.risk != Risk::changes_behaviour || change.alteration == Alteration::adds;
}

class Planner {
 public:
  Planner(Plan& plan, WorkMeter& meter)
      : plan_(plan),
        old_(*plan.stored),
        new_(*plan.proposed),
        meter_(meter),
        stored_versions_(old_.stored_versions()) {}

  void run() {
    plan_.unscanned = compare_surface(old_, new_);
    plan_.stops_serving = old_.readable_version() != nullptr && new_.readable_version() == nullptr;
    for (const Version& before : old_.versions) {
      if (const Version* after = new_.version(before.name)) compare_with_itself(before, *after);
    }
    follow_moves();
    add_ended_versions();
  }

 private:
  void follow_moves() {
    const Version* seen_at =
        old_.readable_version() != nullptr ? old_.readable_version() : old_.storage_version();
    if (seen_at == nullptr || new_.conversion.by_webhook()) return;
    follow_to_other_versions(*seen_at);
    for (const Version& version : old_.versions) {
      if (&version != seen_at && is_stored(version)) follow_former_storage(version);
    }
  }

  void add_ended_versions() {
    PlannedScan scan{old_.readable_version(), {}};
    for (const Version& before : old_.versions) {
      const Version* after = new_.version(before.name);
      if (after != nullptr && (after->served || !before.served)) continue;
      scan.pairs.push_back({&before, after, PairKind::ended, {nullptr, {end_of_version(before, new_)}}});
    }
    if (!scan.pairs.empty()) plan_.scans.push_back(std::move(scan));
  }

  bool is_stored(const Version& version) const {
    return std::ranges::count(stored_versions_, version.name) > 0;
  }

  static bool serves(const Crd& crd, const Version* version) {
    const Version* own = version != nullptr ? crd.version(version->name) : nullptr;
    return own != nullptr && own->served;
  }

  /// Whether the objects are read at this version now, and will be afterwards.
  bool is_in_use(const Version& before, const Version& after) const {
    const Version* read_at = old_.readable_version();
    if (serves(new_, read_at)) return &before == read_at;
    return new_.conversion.by_webhook() && before.served && &after == new_.readable_version();
  }

  VersionPair pair_of(const Version& before, const Version& after, PairKind kind) {
    return {&before, &after, kind, compare_schemas(old_, before, new_, after, meter_)};
  }

  void compare_with_itself(const Version& before, const Version& after) {
    // Without a webhook, a move to a new storage version is a pair of its own.
    const bool holds_objects = is_stored(before) || (after.storage && new_.conversion.by_webhook());
    const bool has_clients = before.served && after.served;
    const bool converts_by_webhook = old_.conversion.by_webhook() || new_.conversion.by_webhook();
    const bool can_lose = holds_objects || (has_clients && !converts_by_webhook && !after.storage);
    VersionPair pair = pair_of(before, after,
                               is_in_use(before, after) ? PairKind::in_use
                               : holds_objects          ? PairKind::stored
                                                        : PairKind::written_through);
    std::vector<Change> changes = std::exchange(pair.diff.changes, {});
    if (has_clients)
      std::ranges::move(compare_subresources(old_, before, after, meter_), std::back_inserter(changes));
    for (Change& change : changes) {
      if (pair.kind == PairKind::in_use ? may_harm(change) : can_lose && drops_data(change)) {
        pair.diff.changes.push_back(std::move(change));
      } else if (has_clients) {
        add_unscanned(std::move(change));
      }
    }
    if (pair.kind == PairKind::stored && !before.storage && !after.storage) {
      for (Change& change : pair.diff.changes) {
        change.what += ", in a former storage version that may still hold objects";
        change.fix = "Rewrite every object and take the version out of status.storedVersions first.";
      }
    }
    add(std::move(pair));
  }

  /// With no webhook a conversion only changes `apiVersion`, so an object meets the other version's schema.
  void follow_to_other_versions(const Version& from) {
    const Version* storage = new_.storage_version();
    const Version* successor = serves(new_, &from) ? nullptr : widest_served_version(from);
    const bool storage_moves =
        storage != nullptr && storage->name != from.name &&
        (old_.storage_version() == nullptr || old_.storage_version()->name != storage->name);
    if (storage_moves) {
      add_move(from, *storage, storage == successor ? PairKind::in_use : PairKind::stored,
               changes::storage_version_smaller, "storage moves");
    }
    if (successor != nullptr && !(storage_moves && successor == storage)) {
      add_move(from, *successor, PairKind::in_use, changes::served_versions_smaller, "clients must move");
    }
    for (const Version& version : new_.versions) {
      if (version.served && !serves(old_, &version) && !version.storage && &version != successor) {
        add_new_version(from, version);
      }
    }
  }

  /// Objects that are still stored in an earlier version may hold what only it, or a webhook, can show.
  void follow_former_storage(const Version& from) {
    const Version* storage = new_.storage_version();
    if (old_.conversion.by_webhook() && storage != nullptr && storage->name != from.name) {
      add_move(from, *storage, PairKind::stored, changes::storage_version_smaller,
               "with the conversion webhook gone, objects move unconverted");
    } else if (from.served && !serves(new_, &from)) {
      if (const Version* successor = widest_served_version(from)) {
        add_move(from, *successor, PairKind::stored, changes::served_versions_smaller, "clients must move");
      }
    }
  }

  const Version* widest_served_version(const Version& from) {
    const Version* widest = new_.readable_version();
    if (widest == nullptr || widest->storage) return widest;
    auto fewest = std::numeric_limits<std::ptrdiff_t>::max();
    for (const Version& version : new_.versions) {
      if (!version.served) continue;
      const auto losses =
          std::ranges::count_if(compare_schemas(old_, from, new_, version, meter_).changes, drops_data);
      if (losses >= fewest) continue;
      fewest = losses;
      widest = &version;
    }
    return widest;
  }

  void add_move(const Version& from, const Version& to, PairKind kind, const Rule& rule,
                std::string_view move) {
    VersionPair pair = pair_of(from, to, kind);
    std::vector<Change>& found = pair.diff.changes;
    std::erase_if(found, [](const Change& change) { return change.risk == Risk::changes_behaviour; });
    for (Change& change : found) change.assumes_no_webhook = true;
    if (kind == PairKind::stored) {
      const auto stricter = std::ranges::stable_partition(found, drops_data);
      if (to.served && to.storage && !stricter.empty()) add_stricter(from, stricter.front(), stricter.size());
      found.erase(stricter.begin(), stricter.end());
    }
    for (Change& change : found) {
      change.what =
          fmt::format("{} from {} to {}, where {}", move, quote(from.name), quote(to.name), change.what);
      if (!drops_data(change)) continue;
      change.rule = &rule;
      change.fix = keep_in_both;
    }
    add(std::move(pair));
  }

  /// A new version is the right place for stricter rules, and objects stay valid at the version that their
  /// clients use. So all that is stricter is one warning.
  void add_stricter(const Version& from, Change first, std::size_t count) {
    first.risk = Risk::changes_behaviour;
    first.what = fmt::format("the new storage version {} refuses {}, which {} accepts", quote(first.version),
                             first.refused, quote(from.name));
    if (count > 1) first.what += fmt::format("; it has {}", count_of(count - 1, "other stricter constraint"));
    first.fix =
        fmt::format("Update the objects to match {} before clients write through it.", quote(first.version));
    add_unscanned(std::move(first));
  }

  void add_new_version(const Version& from, const Version& added) {
    VersionPair pair = pair_of(from, added, PairKind::written_through);
    std::erase_if(pair.diff.changes, std::not_fn(drops_data));
    for (Change& change : pair.diff.changes) {
      change.rule = &changes::new_version_smaller;
      change.assumes_no_webhook = true;
      change.what =
          fmt::format("from {} to the new version {}, {}", quote(from.name), quote(added.name), change.what);
      change.fix = keep_in_both;
    }
    add(std::move(pair));
  }

  /// One list serves most pairs, but it shows only what its own version can hold.
  const Version* version_to_read(const VersionPair& pair) {
    const Version& before = *pair.before;
    const Version* usual = old_.readable_version();
    if (old_.conversion.by_webhook()) return before.served ? &before : nullptr;
    const bool shows_more =
        before.served && &before != usual && pair.kind != PairKind::written_through &&
        std::ranges::any_of(compare_schemas(old_, before, old_, *usual, meter_).changes, drops_data);
    return shows_more ? &before : usual;
  }

  void add(VersionPair pair) {
    if (pair.diff.changes.empty()) return;
    const Version* read_at = version_to_read(pair);
    const auto scan = std::ranges::find(plan_.scans, read_at, &PlannedScan::read_at);
    (scan != plan_.scans.end() ? *scan : plan_.scans.emplace_back(PlannedScan{read_at, {}}))
        .pairs.push_back(std::move(pair));
  }

  void add_unscanned(Change change) {
    change.node = nullptr;
    plan_.unscanned.push_back(std::move(change));
  }

  Plan& plan_;
  const Crd& old_;
  const Crd& new_;
  WorkMeter& meter_;
  std::vector<std::string_view> stored_versions_;
};

}  // namespace

Plan plan_update(const Crd& stored, const Crd& proposed, WorkMeter& meter) {
  Plan plan{std::make_unique<const Crd>(stored), std::make_unique<const Crd>(proposed)};
  Planner(plan, meter).run();
  return plan;
}

}  // namespace crdgate
