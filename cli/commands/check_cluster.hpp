#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands/check.hpp"
#include "cluster/client/client.hpp"
#include "cluster/store/installed_crds.hpp"

namespace crdgate {

/// What `check --cluster` reads: only the CRDs and the objects that it is asked for. Each method throws
/// ClusterError.
class ResourceCluster {
 public:
  explicit ResourceCluster(const CheckOptions& options);

  std::optional<Release> release() const { return release_; }
  /// Null if none is installed. It lives as long as this does. Also throws LimitExceeded.
  const Crd* crd_of(std::string_view group, std::string_view kind);
  /// The object that applying the resource would update, if there is one.
  std::optional<Value> stored_form_of(const Value& resource, const Crd& installed);

 private:
  ResourceCluster(const ClusterConfig& config, const std::string& namespace_name);

  ApiClient client_;
  std::string namespace_name_;
  std::optional<Release> release_;
  std::vector<CrdListing> listings_;
  /// By name. Nothing for one that has gone since the list.
  std::map<std::string, std::optional<Crd>> crds_;
};

}  // namespace crdgate
