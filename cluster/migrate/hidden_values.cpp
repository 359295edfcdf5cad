#include "cluster/migrate/hidden_values.hpp"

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

}  // namespace

std::set<std::string> hidden_newer_fields(const Value& metadata, const Value& saved_owners, const Crd& crd) {
  // A write under the installed CRD has erased them already, and left their entries behind.
  if (revision_of(metadata) > revision_of(crd.metadata())) return {};
  std::set<std::string> hidden;
  const Path root;
  for (const Value& entry : metadata["managedFields"].items()) {
    const Version* version =
        crd.conversion.by_webhook() ? crd.version(version_of(entry["apiVersion"])) : crd.storage_version();
    if (version == nullptr) continue;
    collect_pruned_fields(newly_owned_fields(entry, saved_owners),
                          PruningView::root(version->schema.get(), !crd.preserve_unknown_fields), root,
                          hidden);
  }
  return hidden;
}

}  // namespace crdgate
