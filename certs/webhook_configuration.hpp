#pragma once

#include <optional>
#include <string>
#include <vector>

#include "validation/document/value.hpp"

namespace crdgate {

/// How the API server calls one webhook.
struct WebhookCall {
  /// The name or address that it checks the certificate against.
  std::string host;
  /// The URL up to its path, or "" for a Service.
  std::string origin;
  std::string path;
  /// PEM.
  std::string bundle;
};

/// Of a ValidatingWebhookConfiguration, in order.
std::vector<WebhookCall> calls_of(const Value& configuration);

/// A JSON patch that gives every webhook what is named here and touches nothing else, or null if they all
/// have it. It fails with 409 if the configuration has changed since it was read.
Value publishing_patch(const Value& configuration, const std::optional<std::string>& bundle,
                       const std::optional<std::string>& path);

}  // namespace crdgate
