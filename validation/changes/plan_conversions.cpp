#include "validation/changes/plan_conversions.hpp"

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// Only the installed CRD's webhook is asked: the proposed one may not run yet, and its author chooses the
/// address.
void add_conversion(Plan& plan, bool has_cluster, const Version& from, const Version& to,
                    std::string_view move) {
  const Crd& old_crd = *plan.stored;
  const Crd& new_crd = *plan.proposed;
  Change change{.rule = &changes::conversion_loses_data,
                .risk = Risk::drops_data,
                .field = "spec.conversion",
                .position = to.source.position(),
                .version = to.name,
                .what = fmt::format("{} from {} to {} through the conversion webhook", move, quote(from.name),
                                    quote(to.name)),
                .fix = "Make the webhook keep every value on the way to that version and back."};
  const bool can_ask = has_cluster && old_crd.conversion.by_webhook() && old_crd.version(to.name) != nullptr;
  if (can_ask) {
    plan.scans.push_back({from.served ? &from : nullptr, {}});
    plan.scans.back().pairs.push_back({&from, &to, VersionPair::Kind::converted, false, {nullptr, {change}}});
    if (old_crd.conversion.address() == new_crd.conversion.address()) return;
  }
  change.rule = &changes::conversion_untried;
  change.risk = Risk::changes_behaviour;
  change.what += can_ask ? ", which was tried only at its old address"
                 : has_cluster
                     ? ", which cannot be tried, since this update brings the webhook or that version"
                     : ", which cannot be tried without a cluster";
  change.fix =
      "Install the webhook and the version first, and serve or store that version in a later release, so that the webhook is tried on the stored objects.";
  plan.unscanned.push_back(std::move(change));
}

}  // namespace

void plan_conversions(Plan& plan, bool has_cluster) {
  const Crd& old_crd = *plan.stored;
  const Crd& new_crd = *plan.proposed;
  const Version* from = old_crd.storage_version();
  const Version* storage = new_crd.storage_version();
  if (!new_crd.conversion.by_webhook() || from == nullptr || storage == nullptr) return;
  if (from->name != storage->name) add_conversion(plan, has_cluster, *from, *storage, "storage moves");

  const Version* preferred = new_crd.preferred_version();
  const Version* in_use = old_crd.readable_version();
  if (preferred == nullptr || in_use == nullptr || preferred == storage || preferred->name == in_use->name)
    return;
  if (const Version* kept = new_crd.version(in_use->name); kept == nullptr || !kept->served) {
    add_conversion(plan, has_cluster, *in_use, *preferred, "clients must move");
  } else if (!old_crd.conversion.by_webhook() || preferred->name != old_crd.preferred_version()->name) {
    add_conversion(plan, has_cluster, *in_use, *preferred, "kubectl's writes now go");
  }
}

}  // namespace crdgate
