#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>

#include "cluster/client/client.hpp"
#include "cluster/store/cluster_store.hpp"
#include "server/scans/list_grant.hpp"
#include "validation/model/release.hpp"

namespace crdgate {

/// The cluster that a server guards, for any number of threads. A background thread reads its release and its
/// CRDs' names ahead of the reviews.
class Cluster {
 public:
  /// `account` is the server's own, for messages. With a `granted_role`, the server keeps that role up to
  /// date.
  Cluster(ClusterConfig config, std::string account, std::string granted_role);

  ApiClient& client() { return client_; }
  ClusterStore store(CallContext context, ClusterReading reading = {});
  /// Null without a granted role.
  ListGrant* grant() { return grant_.get(); }
  /// True only if the API server says that this CRD exists now, and is not being deleted.
  bool keeps_installed(std::string_view crd, const CallContext& context);
  /// Nothing until the API server has answered. It is read again every minute.
  std::optional<Release> release() const;

 private:
  void poll_release(const std::stop_token& stop);

  ApiClient client_;
  CrdNameCache names_{client_};
  std::string account_;
  std::unique_ptr<ListGrant> grant_;
  std::atomic<int> minor_ = 0;
  std::jthread thread_;
};

}  // namespace crdgate
