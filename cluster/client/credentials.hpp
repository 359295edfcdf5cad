#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "cluster/client/config.hpp"
#include "system/call_context.hpp"
#include "system/pem.hpp"
#include "system/timestamp.hpp"

namespace crdgate {

struct Credential {
  std::string token;
  std::optional<KeyPair> certificate;
  std::optional<Timestamp> expiry;
};

/// Whether the plugin gets the terminal, where it may prompt the user.
bool is_interactive(const ExecPlugin& plugin);

/// Throws ClusterError.
Credential run_exec_plugin(const ExecPlugin& plugin, const CallContext& context);

/// The credential of a configuration, kept until it expires or is rejected.
class Credentials {
 public:
  /// `config` must outlive this. Throws ClusterError.
  explicit Credentials(const ClusterConfig& config);

  /// The time that a user spends at a plugin's prompt is added to the deadline. Throws ClusterError.
  std::shared_ptr<const Credential> current(CallContext& context);

  /// Notes that the server has rejected a credential. True if asking again may give another.
  bool reject(const std::shared_ptr<const Credential>& credential);

 private:
  /// Null if it has expired or been rejected.
  std::shared_ptr<const Credential> cached();
  std::shared_ptr<const Credential> renew(const CallContext& context);
  Credential reread_token_file() const;

  const ClusterConfig& config_;
  /// Held while renewing, which can take long.
  CallMutex renewal_;
  std::mutex mutex_;
  std::shared_ptr<const Credential> current_;
  bool stale_;
};

}  // namespace crdgate
