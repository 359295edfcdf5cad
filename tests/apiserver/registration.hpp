#pragma once

#include "tests/apiserver/control_plane.hpp"
#include "tests/support/webhook.hpp"

namespace crdgate::test {

/// A webhook that the shared control plane calls for every CRD, from when this is made until it goes.
class RegisteredWebhook : public Webhook {
 public:
  /// It reads the cluster as an administrator, unless `kubeconfig` names another user's.
  explicit RegisteredWebhook(Command flags = {},
                             const std::string& kubeconfig = control_plane().kubeconfig());
  RegisteredWebhook(const RegisteredWebhook&) = delete;
  RegisteredWebhook& operator=(const RegisteredWebhook&) = delete;
  ~RegisteredWebhook();
};

}  // namespace crdgate::test
