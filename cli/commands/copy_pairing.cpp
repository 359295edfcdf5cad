#include "cli/commands/copy_pairing.hpp"

#include <algorithm>
#include <iterator>

#include "validation/rules/helm.hpp"

namespace crdgate {
namespace {

/// Of the copies in one file, the last is the one that stays installed.
const CrdManifest& last_in_file(const Copies& copies, const CrdManifest& copy) {
  return **std::ranges::find(copies.rbegin(), copies.rend(), copy.file, &CrdManifest::file);
}

/// The copies that lie in no chart count as one chart with no name.
bool has_chart(const Manifests& side, const Copies& copies, const std::string& chart) {
  return side.charts.contains(chart) || std::ranges::count(copies, chart, &CrdManifest::chart) > 0;
}

Packaging packaging_of(const CrdManifest& old, const CrdManifest& successor) {
  const bool is_hook = is_helm_hook(successor.crd);
  const bool was_in_crds = old.chart_folder == ChartFolder::crds;
  const bool is_in_crds = successor.chart_folder == ChartFolder::crds;
  // With no word on where the old CRD came from, a hook annotation on the new one shows that it was a chart.
  const bool was_in_release = is_in_release(old) || (is_hook && !was_in_crds && !is_helm_hook(old.crd));
  return {.enters_release = was_in_crds && is_in_release(successor),
          .leaves_release = was_in_release && (is_hook || is_in_crds),
          .is_skipped_by_helm = was_in_crds && is_in_crds && !has_same_spec(old, successor)};
}

bool packaging_matters(const CopyUpdate& update) {
  return update.packaging != Packaging();
}

/// Whether the findings of `compared` say all that there is to say of `update`.
bool stands_for(const CopyUpdate& compared, const CopyUpdate& update) {
  if (packaging_matters(update) && update.packaging != compared.packaging) return false;
  // Each release has its own annotations, by which Helm may keep the CRD.
  if (update.packaging.leaves_release && is_kept_by_helm(compared.old->crd)) return false;
  if (update.old == nullptr) return has_same_spec(*compared.proposed, *update.proposed);
  return *update.old->crd.document == *update.proposed->crd.document ||
         (has_same_spec(*compared.old, *update.old) && has_same_spec(*compared.proposed, *update.proposed));
}

}  // namespace

bool is_in_release(const CrdManifest& manifest) {
  return manifest.chart_folder == ChartFolder::templates && !is_helm_hook(manifest.crd);
}

/// A chart that only one side has is taken to be one that only the other has, under a new name.
bool CopyPairing::is_successor(const CrdManifest& old, const CrdManifest& proposed) const {
  return old.chart == proposed.chart ||
         (!has_chart(sides_.after, new_, old.chart) && !has_chart(sides_.before, old_, proposed.chart));
}

/// A copy that succeeds none, as in a chart that is added, is still held to the schema of the nearest.
CopyUpdate CopyPairing::update_to(const CrdManifest& proposed) const {
  CopyUpdate update{nullptr, &proposed};
  if (!old_.empty()) {
    Copies succeeded;
    std::ranges::copy_if(old_, std::back_inserter(succeeded),
                         [&](const CrdManifest* old) { return is_successor(*old, proposed); });
    update.old = &copy_at_nearest_path(succeeded.empty() ? old_ : succeeded, proposed);
    if (&proposed == &last_in_file(new_, proposed)) update.old = &last_in_file(old_, *update.old);
    if (!succeeded.empty()) update.packaging = packaging_of(*update.old, proposed);
  }
  update.packaging.is_newly_omitted =
      !proposed.omitted_by.empty() && (update.old == nullptr || update.old->omitted_by.empty());
  return update;
}

/// Those who installed an old copy that none follows get the nearest new one, unless some copy still has its
/// `spec`.
std::vector<CopyUpdate> CopyPairing::all_updates() const {
  std::vector<CopyUpdate> updates;
  for (const CrdManifest* copy : new_) updates.push_back(update_to(*copy));
  for (const CrdManifest* old : old_) {
    if (old != &last_in_file(old_, *old)) continue;
    const auto covers_it = [&](const CopyUpdate& update) {
      return has_same_spec(*update.old, *old) || has_same_spec(*update.proposed, *old);
    };
    if (std::ranges::none_of(updates, covers_it))
      updates.push_back({old, &last_in_file(new_, copy_at_nearest_path(new_, *old))});
  }
  return updates;
}

std::vector<CopyUpdate> CopyPairing::distinct_updates() const {
  std::vector<CopyUpdate> updates = all_updates();
  std::ranges::stable_partition(updates, packaging_matters);
  std::vector<CopyUpdate> distinct;
  for (const CopyUpdate& update : updates) {
    if (std::ranges::none_of(distinct, [&](const CopyUpdate& other) { return stands_for(other, update); }))
      distinct.push_back(update);
  }
  return distinct;
}

const CrdManifest* CopyPairing::dropped_from_chart() const {
  const bool may_be_renamed = std::ranges::any_of(
      sides_.after.charts, [&](const auto& chart) { return !sides_.before.charts.contains(chart.first); });
  const auto dropped = std::ranges::find_if(old_, [&](const CrdManifest* old) {
    return is_in_release(*old) && !is_kept_by_helm(old->crd) &&
           (may_be_renamed || sides_.after.charts.contains(old->chart)) &&
           std::ranges::none_of(new_, [&](const CrdManifest* copy) { return is_successor(*old, *copy); });
  });
  return dropped != old_.end() ? *dropped : nullptr;
}

}  // namespace crdgate
