#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "cluster/client/client.hpp"
#include "tests/support/process.hpp"
#include "validation/model/release.hpp"

namespace crdgate::test {

inline const std::string crds_path = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

/// A throwaway etcd and kube-apiserver on loopback, with RBAC and no controllers. Services get addresses in
/// 127.96.0.0/16, so the API server reaches a webhook that listens on its Service's address and port.
///
/// The tests of a program share one: give what a test creates names of its own, and remove any webhook
/// configuration before the test ends.
class ControlPlane {
 public:
  /// `binaries` is the folder with etcd, kube-apiserver and kubectl. Unless etcd notifies its progress, the
  /// watch cache of an idle kind never reaches the current revision.
  explicit ControlPlane(std::filesystem::path binaries, bool notifies_progress = true);

  const std::filesystem::path& binaries() const { return binaries_; }

  /// An administrator's kubeconfig, and a client made from it.
  std::string kubeconfig() const { return files_ / "kubeconfig"; }
  ApiClient& client() { return *client_; }
  Release release() const { return release_; }
  /// The path of a program that came with the server, such as "kubectl" or "helm".
  std::string program(std::string_view name) const { return binaries_ / name; }
  /// What the server was set up with: apiserver.crt, an administrator's client.crt and client.key.
  const TempFolder& files() const { return files_; }

  /// Runs kubectl as the administrator, with `input` for `-f -`.
  Outcome kubectl(Command arguments, std::string input = {}) const;

  /// Creates what a YAML or JSON text holds, in order, and waits until each CRD is established. It is much
  /// quicker than kubectl, and throws if anything is refused.
  void create(std::string_view manifests);
  Value create_object(const Value& object);

  /// A kubeconfig for a new user who may do only what `rules`, a ClusterRole's as YAML, allow.
  std::string kubeconfig_for(const std::string& user, std::string_view rules);

  /// A kubeconfig that impersonates the user, who gets no rights by it.
  std::string kubeconfig_as(const std::string& user) const { return write_kubeconfig("as-" + user, user); }

  /// An outage. etcd stays up, and the server comes back on the same port.
  void stop_api_server();
  void start_api_server();
  /// A server so slow that it takes connections and answers none. `start_api_server` ends that too.
  void freeze_api_server() { api_server_->signal(SIGSTOP); }

 private:
  std::string write_kubeconfig(const std::string& name, const std::string& impersonated) const;
  std::string collection_of(const Value& object);

  std::filesystem::path binaries_;
  TempFolder files_;
  std::string etcd_url_;
  int port_;
  std::string token_;
  Release release_{0};
  std::optional<Process> etcd_;
  std::optional<Process> api_server_;
  std::unique_ptr<ApiClient> client_;
};

/// The program's control plane, started at first use. If there are no binaries, it says how to get them and
/// exits as skipped, or as failed with CRDGATE_REQUIRE_APISERVER=1.
ControlPlane& control_plane();

/// A deadline that no healthy call comes near.
inline Deadline soon() {
  return deadline_in(std::chrono::seconds(60));
}

}  // namespace crdgate::test
