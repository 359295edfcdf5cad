#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/client.hpp"
#include "cluster/store/helm_record.hpp"

namespace crdgate {

/// The revision whose manifest `helm upgrade` compares with the new one: the newest that is deployed, or else
/// the last. `id` is `NAMESPACE/NAME`. Nothing if no Secret and no ConfigMap holds the release, or if it was
/// uninstalled.
///
/// It needs `list` and `get` on Helm's records, so it is for the user's own rights, never for the webhook's.
/// Throws ClusterError and UnreadableRelease.
std::optional<HelmRelease> fetch_helm_release(ApiClient& client, std::string_view id,
                                              const CallContext& context);

/// That revision of every release in the cluster. `on_unreadable` gets the id of one whose record cannot be
/// decoded. Throws ClusterError.
void for_each_helm_release(
    ApiClient& client, const CallContext& context, const std::function<void(const HelmRelease&)>& visit,
    const std::function<void(const std::string& id, const UnreadableRelease&)>& on_unreadable);

/// The installed CRDs that Helm has marked as that release's. Throws ClusterError.
std::vector<std::string> crds_annotated_for(ApiClient& client, std::string_view id,
                                            const CallContext& context);

}  // namespace crdgate
