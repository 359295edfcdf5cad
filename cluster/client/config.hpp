#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "system/error.hpp"
#include "validation/document/value.hpp"

namespace crdgate {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

/// A program that prints credentials, as the managed clusters use.
struct ExecPlugin {
  enum class Input { never, if_available, always };

  std::string api_version;
  std::string command;
  std::vector<std::string> arguments;
  NamedTexts environment;
  std::string install_hint;
  Input input = Input::if_available;
  /// What the plugin is told about the cluster. Null unless it asks.
  Value cluster;
};

/// Where an API server is, and how to prove who is calling. Certificates and keys are PEM.
struct ClusterConfig {
  std::string server;
  /// The CAs to trust. Empty for the system's.
  std::string authorities;
  /// Where those were read, if they may rotate. It is read again for each new connection.
  std::string authorities_file;
  std::string tls_server_name;
  bool skip_tls_verification = false;
  /// An http, https or socks5 URL. Empty for a direct connection.
  std::string proxy;

  std::string client_certificate;
  std::string client_key;
  std::string token;
  /// Read again every minute, because tokens rotate.
  std::string token_file;
  std::optional<ExecPlugin> exec;
  /// Impersonation and basic authentication.
  NamedTexts headers;
  /// The namespace of the kubeconfig's context. It may be empty.
  std::string namespace_name;
  /// It is the cluster of the pod that this process runs in.
  bool is_in_pod = false;
};

inline constexpr const char* pod_account_folder = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The cluster that kubectl would use: that of `file` if one is named, else of the files in KUBECONFIG, else
/// of ~/.kube/config, else, or if those define no cluster, the pod's own. An empty `context` is the current
/// one. Throws ClusterError.
ClusterConfig load_kubeconfig(const std::string& file = {}, const std::string& context = {},
                              const std::string& account_folder = pod_account_folder);

/// The pod's own cluster and service account, or nothing outside a pod. Throws ClusterError.
std::optional<ClusterConfig> in_pod_config(const std::string& account_folder = pod_account_folder);

}  // namespace crdgate
