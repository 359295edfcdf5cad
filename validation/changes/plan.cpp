#include "validation/changes/plan.hpp"

#include <algorithm>
#include <iterator>
#include <limits>
#include <set>

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_cel.hpp"
#include "validation/changes/compare_defaults.hpp"
#include "validation/changes/compare_surface.hpp"
#include "validation/changes/harmless_surface.hpp"
#include "validation/changes/plan_conversions.hpp"
#include "validation/document/text.hpp"
#include "validation/model/merging.hpp"

namespace crdgate {
namespace {

using PairKind = VersionPair::Kind;

constexpr const char* keep_in_both = "Give both versions the field, or use a conversion webhook.";

bool drops_data(const Change& change) {
  return change.risk == Risk::drops_data;
}

/// Which of a pair's changes are tried on the objects.
struct Trial {
  bool includes(const Change& change) const {
    if (drops_data(change)) return for_loss;
    // A default that refuses nothing by itself can still be a part of what breaks a new constraint.
    return for_validity && (change.risk != Risk::changes_behaviour || change.alteration == Alteration::adds);
  }

  PairKind kind;
  bool for_loss;
  bool for_validity;
};

class Planner {
 public:
  Planner(Plan& plan, WorkMeter& meter, PlanOptions options)
      : plan_(plan),
        old_(*plan.stored),
        new_(*plan.proposed),
        prover_(meter),
        detail_(options.detail),
        has_cluster_(options.has_cluster),
        has_objects_(options.has_objects),
        stored_versions_(old_.stored_versions()) {}

  void run() {
    plan_.unscanned = compare_surface(old_, new_);
    if (detail_ == Detail::all_changes) plan_.harmless = describe_surface(old_, new_, plan_.unscanned);
    if (old_.readable_version() != nullptr && new_.readable_version() == nullptr) add_end_of_serving();
    for (const Version& before : old_.versions) {
      if (const Version* after = new_.version(before.name)) compare_with_itself(before, *after);
    }
    follow_moves();
    plan_conversions(plan_, has_cluster_);
    add_ended_versions();
  }

 private:
  /// What is tried for a version that both CRDs have: the first table of docs/versions.md, row by row.
  /// `kind_of_writes` tells its last two rows apart.
  Trial trial_of(const Version& before, const Version& after) const {
    const bool has_clients = before.served && after.served;
    const bool holds_objects = is_stored(before) || (after.storage && new_.conversion.by_webhook());
    // If the version becomes the storage version, or the conversion strategy changes, objects get there on a
    // new way. `follow_moves` or `plan_conversions` then tries them for loss, so this pair does not.
    const bool is_reached_anew =
        after.storage || old_.conversion.by_webhook() != new_.conversion.by_webhook();

    // clang-format off
    //                                    kind                       for loss  for validity
    if (is_in_use(before, after)) return {PairKind::in_use,          true,     true};
    if (holds_objects)            return {PairKind::stored,          true,     has_clients};
    if (!has_clients)             return {PairKind::written_through, false,    false};
    if (is_reached_anew)          return {PairKind::written_through, false,    true};
    return                               {kind_of_writes(after),     true,     true};
    // clang-format on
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

  PairKind kind_of_writes(const Version& after) const {
    return &after == new_.preferred_version() ? PairKind::preferred : PairKind::written_through;
  }

  void compare_with_itself(const Version& before, const Version& after) {
    const Trial trial = trial_of(before, after);
    const bool has_clients = before.served && after.served;
    VersionPair pair{&before, &after, trial.kind, trial.for_validity,
                     compare_schemas(old_, before, new_, after, prover_, detail_)};
    std::ranges::move(pair.diff.harmless, std::back_inserter(plan_.harmless));
    pair.diff.harmless.clear();

    std::vector<Change> found = std::exchange(pair.diff.changes, {});
    const auto alters_a_value = [](const Change& change) {
      return change.alteration != Alteration::none && change.alteration != Alteration::reinterprets;
    };
    if (std::ranges::any_of(found, alters_a_value)) altered_versions_.insert(before.name);
    const std::size_t in_schema = found.size();
    std::ranges::move(compare_subresources(old_, before, after, prover_), std::back_inserter(found));
    for (std::size_t i = 0; i < found.size(); ++i) {
      Change& change = found[i];
      if (trial.includes(change) && (i < in_schema || has_clients)) {
        if (drops_data(change) && trial.kind == PairKind::stored && !before.storage && !after.storage) {
          change.route.kind = Route::Kind::former_storage;
          change.fix = "Rewrite every object and take the version out of status.storedVersions first.";
        }
        pair.diff.changes.push_back(std::move(change));
      } else if (has_clients) {
        add_unscanned(std::move(change));
      } else if (detail_ == Detail::all_changes) {
        Change& listed = plan_.harmless.emplace_back(
            harmless_change(changes::unused_version_changed, Proof::unused_version, std::move(change.what),
                            std::move(change.keyword)));
        listed.field = std::move(change.field);
        listed.version = after.name;
      }
    }
    add(std::move(pair));
  }

  /// With no webhook a conversion only changes `apiVersion`, so an object meets the other version's schema.
  void follow_moves() {
    const Version* seen_at =
        old_.readable_version() != nullptr ? old_.readable_version() : old_.storage_version();
    if (seen_at == nullptr || new_.conversion.by_webhook()) return;
    follow_to_other_versions(*seen_at);
    for (const Version& version : old_.versions) {
      if (&version != seen_at && is_stored(version)) follow_former_storage(version);
      if (is_stored(version)) follow_to_views(version);
    }
  }

  void follow_to_other_versions(const Version& from) {
    const Version* storage = new_.storage_version();
    const Version* successor = serves(new_, &from) ? nullptr : widest_served_version(from);
    const bool storage_moves =
        storage != nullptr && storage->name != from.name &&
        (old_.storage_version() == nullptr || old_.storage_version()->name != storage->name);
    if (storage_moves)
      add_move(from, *storage, storage == successor ? PairKind::in_use : PairKind::stored,
               Route::Kind::storage_moves);
    if (successor != nullptr && !(storage_moves && successor == storage))
      add_move(from, *successor, PairKind::in_use, Route::Kind::clients_move);
    for (const Version& version : new_.versions) {
      if (!version.served || version.storage || &version == successor || version.name == from.name) continue;
      if (const auto route = new_way_to(version)) add_move(from, version, kind_of_writes(version), *route);
    }
  }

  /// Why a write through a served version can erase what it could not erase before the update, if it can.
  std::optional<Route::Kind> new_way_to(const Version& version) const {
    if (!serves(old_, &version)) return Route::Kind::new_version;
    if (old_.conversion.by_webhook()) return Route::Kind::webhook_removed;
    if (&version == new_.preferred_version() && version.name != old_.preferred_version()->name)
      return Route::Kind::newly_preferred;
    return std::nullopt;
  }

  /// Objects that are still stored in an earlier version may hold what only that version, or a webhook, can
  /// show.
  void follow_former_storage(const Version& from) {
    const Version* storage = new_.storage_version();
    if (old_.conversion.by_webhook() && storage != nullptr && storage->name != from.name) {
      add_move(from, *storage, PairKind::stored, Route::Kind::webhook_removed);
    } else if (from.served && !serves(new_, &from)) {
      if (const Version* successor = widest_served_version(from))
        add_move(from, *successor, PairKind::stored, Route::Kind::clients_move);
    }
  }

  /// What an object shows at a version is what its stored version holds. So it can become invalid there
  /// although that version refuses nothing new: by a default or a removal in the stored version, or by a
  /// field that it now shows.
  void follow_to_views(const Version& stored) {
    const Version* kept = new_.version(stored.name);
    if (kept == nullptr || old_.conversion.by_webhook()) return;
    for (const Version& view : new_.versions) {
      const Version* old_view = old_.version(view.name);
      if (&view == kept || !view.served || !view.schema || !serves(old_, &view)) continue;
      if (has_same_schema(view, *kept) && has_same_schema(*old_view, stored)) continue;
      const bool may_refuse = altered_versions_.contains(stored.name) ||
                              (shows_more(stored, *old_view, view) && !takes_all_of(stored, view));
      if (!may_refuse) continue;
      VersionPair pair{&stored,
                       &view,
                       is_in_use(*old_view, view) ? PairKind::in_use : PairKind::written_through,
                       true,
                       {std::make_unique<DiffNode>(DiffNode{.schema = view.schema.get()})},
                       kept};
      Change& change = pair.diff.changes.emplace_back(Change{
          .rule = &changes::invalid_at_other_version,
          .risk = Risk::refuses_values,
          .field = ".",
          .position = view.schema->source.position(),
          .version = view.name,
          .what = fmt::format("objects that are stored as {} show other values at {}", quote(stored.name),
                              quote(view.name)),
          .fix = "Make the same change in both versions.",
          .refused = fmt::format("what the objects that are stored as {} show there", quote(stored.name)),
          .node = pair.diff.root.get(),
          .alteration = Alteration::rewrites});
      collect_rules(*view.schema, change.cel_rules);
      add(std::move(pair));
    }
  }

  /// Whether the new form of a version shows a part of the `stored` version that its old form pruned.
  bool shows_more(const Version& stored, const Version& old_view, const Version& view) {
    if (has_same_schema(old_view, view)) return false;
    const auto hidden_by = [&](const Crd& crd, const Version& version) {
      std::set<std::pair<std::string, const Rule*>> hidden;
      for (Change& change : compare_schemas(old_, stored, crd, version, prover_, Detail::losses).changes)
        hidden.emplace(std::move(change.field), change.rule);
      return hidden;
    };
    const auto hidden_before = hidden_by(old_, old_view);
    return !hidden_before.empty() && !std::ranges::includes(hidden_by(new_, view), hidden_before);
  }

  /// Whether every object that is valid at `stored` is valid at `view`. That holds if `view` only lacks
  /// fields, and none of its constraints or rules can fail because they are pruned.
  bool takes_all_of(const Version& stored, const Version& view) {
    const SchemaDiff diff = compare_schemas(old_, stored, new_, view, prover_);
    return std::ranges::all_of(diff.changes, [](const Change& change) {
      return change.rule == &changes::field_removed && change.cel_rules.empty() &&
             !can_break_a_parent(*change.node, Alteration::removes);
    });
  }

  std::ptrdiff_t count_losses(const Version& from, const Crd& crd, const Version& to) {
    return std::ssize(compare_schemas(old_, from, crd, to, prover_, Detail::losses).changes);
  }

  const Version* widest_served_version(const Version& from) {
    const Version* widest = new_.readable_version();
    if (widest == nullptr || widest->storage) return widest;
    auto fewest = std::numeric_limits<std::ptrdiff_t>::max();
    for (const Version& version : new_.versions) {
      const std::ptrdiff_t losses = version.served ? count_losses(from, new_, version) : fewest;
      if (losses >= fewest) continue;
      fewest = losses;
      widest = &version;
    }
    return widest;
  }

  static const Rule& rule_for_losses(PairKind kind, Route::Kind route) {
    if (kind == PairKind::preferred || kind == PairKind::written_through) return changes::new_version_smaller;
    return route == Route::Kind::clients_move ? changes::served_versions_smaller
                                              : changes::storage_version_smaller;
  }

  /// Objects are validated at another version only if their clients must move there, or if it is new. With
  /// no objects to name, a new storage version gets the one warning of `add_stricter`.
  void add_move(const Version& from, const Version& to, PairKind kind, Route::Kind route) {
    const bool is_new = to.served && !serves(old_, &to) && (has_objects_ || !to.storage);
    VersionPair pair{&from, &to, kind, kind == PairKind::in_use || is_new,
                     compare_schemas(old_, from, new_, to, prover_)};
    std::vector<Change>& found = pair.diff.changes;
    std::erase_if(found, [](const Change& change) { return change.risk == Risk::changes_behaviour; });
    for (Change& change : found) change.assumes_no_webhook = true;
    if (!pair.validates) {
      const auto stricter = std::ranges::stable_partition(found, drops_data);
      if (to.served && to.storage && !stricter.empty()) add_stricter(from, stricter.front(), stricter.size());
      found.erase(stricter.begin(), stricter.end());
    }
    for (Change& change : found) {
      change.route = {route, from.name};
      if (drops_data(change)) {
        change.rule = &rule_for_losses(kind, route);
        change.fix = keep_in_both;
      } else if (kind != PairKind::in_use) {
        change.route.kind = Route::Kind::new_version;
      }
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
    first.fix = "Update the objects to match that version before clients write through it.";
    add_unscanned(std::move(first));
  }

  void add_end_of_serving() {
    plan_.counted.push_back({.rule = &changes::last_version_unserved,
                             .risk = Risk::loses_objects,
                             .field = "spec.versions",
                             .position = new_.source["spec"]["versions"].position(),
                             .what = "no version is served any more",
                             .fix = "Keep a version served until the objects are gone.",
                             .outcome = "unreachable, because no version is served"});
  }

  void add_ended_versions() {
    PlannedScan scan{old_.readable_version(), {}};
    for (const Version& before : old_.versions) {
      const Version* after = new_.version(before.name);
      if (after != nullptr && (after->served || !before.served)) continue;
      scan.pairs.push_back(
          {&before, after, PairKind::ended, false, {nullptr, {end_of_version(before, new_)}}});
    }
    if (!scan.pairs.empty()) plan_.scans.push_back(std::move(scan));
  }

  /// The version at which to list the objects for a pair. Most pairs share one list, at the usual version. A
  /// pair needs its own if its old version can hold values that the usual one would prune.
  const Version* version_to_read(const VersionPair& pair) {
    const Version& before = *pair.before;
    const Version* usual = old_.readable_version();
    if (old_.conversion.by_webhook()) return before.served ? &before : nullptr;
    const bool may_hold_more = before.served && &before != usual && (is_stored(before) || !usual->storage);
    return may_hold_more && count_losses(before, old_, *usual) > 0 ? &before : usual;
  }

  void add(VersionPair pair) {
    if (pair.diff.changes.empty()) return;
    const Version* read_at = version_to_read(pair);
    const auto scan = std::ranges::find(plan_.scans, read_at, &PlannedScan::read_at);
    (scan != plan_.scans.end() ? *scan : plan_.scans.emplace_back(PlannedScan{read_at, {}}))
        .pairs.push_back(std::move(pair));
  }

  void add_unscanned(Change change) {
    change.detached_steps = change.steps();
    change.node = nullptr;
    plan_.unscanned.push_back(std::move(change));
  }

  Plan& plan_;
  const Crd& old_;
  const Crd& new_;
  Prover prover_;
  Detail detail_;
  bool has_cluster_;
  bool has_objects_;
  std::vector<std::string_view> stored_versions_;
  /// The versions in which the update prunes or fills in a value.
  std::set<std::string_view> altered_versions_;
};

}  // namespace

std::vector<const Change*> Plan::changes() const {
  std::vector<const Change*> all;
  const auto append = [&](const std::vector<Change>& list) {
    for (const Change& change : list) all.push_back(&change);
  };
  append(counted);
  for (const PlannedScan& scan : scans) {
    for (const VersionPair& pair : scan.pairs) append(pair.diff.changes);
  }
  append(unscanned);
  append(harmless);
  return all;
}

Plan plan_update(const Crd& stored, const Crd& proposed, WorkMeter& meter, PlanOptions options) {
  Plan plan{std::make_unique<const Crd>(stored), std::make_unique<const Crd>(proposed)};
  Planner(plan, meter, options).run();
  return plan;
}

}  // namespace crdgate
