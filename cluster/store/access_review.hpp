#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cluster/client/client.hpp"
#include "validation/model/sources.hpp"

namespace crdgate {

/// Whether the API server refuses a request with these `resourceAttributes`: to the service account
/// `NAMESPACE:NAME`, or with none, to the caller. Throws ClusterError.
bool refuses(ApiClient& client, Value attributes, const CallContext& context, std::string_view account = {});

/// The same for a list in all namespaces. Asking is cheaper than trying, which would start the CRD's
/// storage and call its conversion webhook.
bool refuses_list(ApiClient& client, std::string_view group, std::string_view resource,
                  const CallContext& context, std::string_view account = {});

/// For the webhook itself, which runs as `account`.
WebhookAccess own_access(ApiClient& client, const Crd& crd, const CallContext& context, std::string account);

/// The crdgate webhook of a cluster, as a user of the command line sees it. For one thread at a time.
class InstalledWebhook {
 public:
  /// `client` must outlive this.
  explicit InstalledWebhook(ApiClient& client) : client_(client) {}

  WebhookAccess access_to(const Crd& crd, const CallContext& context);

 private:
  ApiClient& client_;
  /// Empty if the cluster has no webhook that runs in a pod.
  std::optional<std::string> account_;
  /// Once a question has failed, no other is asked.
  std::string failure_;
};

}  // namespace crdgate
