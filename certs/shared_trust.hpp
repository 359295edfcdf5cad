#pragma once

#include <functional>
#include <string>
#include <vector>

#include "certs/identity.hpp"
#include "certs/rotation.hpp"
#include "cluster/client/client.hpp"

namespace crdgate {

/// Keeps the Secret and the webhook configuration current, together with the other replicas.
class SharedTrust {
 public:
  /// Both must outlive this.
  SharedTrust(const IdentityOptions& options, ApiClient& cluster);

  /// One round: reads both, takes any step that is due, and publishes. `accept` is given the tokens before
  /// any of them is published. Throws std::runtime_error.
  void synchronize(const std::stop_token& stop, const std::function<void(std::vector<std::string>)>& accept);

  /// As of the last round that succeeded.
  const std::optional<KeyPair>& signer() const { return rotation_.signer(); }
  const std::vector<WebhookCall>& calls() const { return calls_; }
  /// Whether the API server last said that there is no webhook configuration, as after the emergency switch.
  bool is_switched_off() const { return is_switched_off_; }

 private:
  void attempt(const std::function<void(std::vector<std::string>)>& accept);
  Value read_configuration(const std::string& description);
  Value call(const std::string& what, const ApiCall& request);

  const IdentityOptions& options_;
  ApiClient& cluster_;
  std::string secret_path_;
  std::string configuration_path_;
  std::stop_token stop_;
  Rotation rotation_;
  std::vector<WebhookCall> calls_;
  bool is_switched_off_ = false;
};

}  // namespace crdgate
