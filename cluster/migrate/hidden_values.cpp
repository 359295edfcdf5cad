#include "cluster/migrate/hidden_values.hpp"

#include <algorithm>

#include "cluster/migrate/field_sets.hpp"
#include "validation/document/revision.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/model/path.hpp"
#include "validation/model/pruning_view.hpp"

namespace crdgate {
namespace {

void collect_pruned_fields(const Value& fields, const PruningView& place, const Path& path,
                           std::set<std::string>& pruned) {
  for (const auto& [key, below] : fields.members()) {
    if (key == ".") continue;
    if (!key.starts_with("f:")) {
      collect_pruned_fields(below, place.items(), path.index(0), pruned);
      continue;
    }
    const std::string_view name = std::string_view(key).substr(2);
    if (const std::optional<PruningView> member = place.member(name)) {
      collect_pruned_fields(below, *member, path.key(name), pruned);
    } else {
      pruned.insert(path.key(name).field());
    }
  }
}

/// Whether pruning can take a member from a value at this place, or from one inside it.
bool can_lose_members(const PruningView& place) {
  if (!place.is_declared() || !place.prunes()) return false;
  if (place.schema().type == "array") return can_lose_members(place.items());
  if (place.schema().type != "object") return false;
  const std::optional<PruningView> others = place.other_members();
  return !others || can_lose_members(*others) ||
         std::ranges::any_of(place.schema().properties, [&](const Property& property) {
           return can_lose_members(place.member(property));
         });
}

/// An atomic object, or a list with no keys, is owned as a whole.
void collect_atomic_fields(const Value& fields, const PruningView& place, const Path& path,
                           std::set<std::string>& atomic) {
  const Schema& schema = place.schema();
  if ((schema.type == "array" && schema.list_type != "map") || schema.map_type == "atomic") {
    if (can_lose_members(place)) atomic.insert(path.field());
    return;
  }
  for (const auto& [key, below] : fields.members()) {
    if (key.starts_with("k:")) collect_atomic_fields(below, place.items(), path.index(0), atomic);
    if (!key.starts_with("f:")) continue;
    const std::string_view name = std::string_view(key).substr(2);
    if (const std::optional<PruningView> member = place.member(name))
      collect_atomic_fields(below, *member, path.key(name), atomic);
  }
}

}  // namespace

HiddenFields hidden_newer_fields(const Value& metadata, const Value& saved_owners, const Crd& crd,
                                 bool had_unseen_schema) {
  // A write under the installed CRD has erased them already, and left their entries behind.
  if (revision_of(metadata) > revision_of(crd.metadata())) return {};
  HiddenFields hidden;
  const Path root;
  for (const Value& entry : metadata["managedFields"].items()) {
    const Version* version =
        crd.conversion.by_webhook() ? crd.version(version_of(entry["apiVersion"])) : crd.storage_version();
    if (version == nullptr) continue;
    const PruningView resource = PruningView::root(version->schema.get(), !crd.preserve_unknown_fields);
    collect_pruned_fields(newly_owned_fields(entry, saved_owners), resource, root, hidden.named);
    // An entry gets a new time whenever its manager changes a value.
    if (had_unseen_schema && std::ranges::count(saved_owners.items(), entry) == 0)
      collect_atomic_fields(entry["fieldsV1"], resource, root, hidden.atomic);
  }
  return hidden;
}

}  // namespace crdgate
