#include "cluster/migrate/crd_guard.hpp"

#include "cluster/client/backoff.hpp"
#include "cluster/store/installed_crds.hpp"

namespace crdgate {

CrdGuard::CrdGuard(PacedClient& client, std::string_view name)
    : client_(client), crd_(read_crd(client.call({.path = crd_path(name)}))) {}

Value CrdGuard::unchanged_metadata() {
  const Value current = client_.call(
      {.path = crd_path(crd_.name),
       .accept = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"});
  const Value& metadata = current["metadata"];
  if (metadata["uid"] != crd_.metadata()["uid"] || metadata["generation"].integer() != crd_.generation()) {
    throw CrdChanged();
  }
  return metadata;
}

void CrdGuard::confirm_reads() {
  if (confirmed_reads_ == client_.reads()) return;
  unchanged_metadata();
  confirmed_reads_ = client_.reads();
}

void CrdGuard::trim_stored_versions(bool is_dry_run, std::string_view held) {
  Value versions = Value::array({crd_.storage_version()->name});
  if (!held.empty()) versions.push(held);
  constexpr int most_attempts = 6;
  retry_on_conflict(most_attempts, [&] {
    Value patch;
    patch.set("metadata", {}).set("resourceVersion", unchanged_metadata()["resourceVersion"]);
    patch.set("status", {}).set("storedVersions", versions);
    client_.call({.method = "PATCH",
                  .path = crd_path(crd_.name) + (is_dry_run ? "/status?dryRun=All" : "/status"),
                  .body = to_json(patch),
                  .content_type = "application/merge-patch+json"});
  });
}

}  // namespace crdgate
