#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/client/config.hpp"
#include "cluster/client/url.hpp"
#include "system/call_context.hpp"
#include "system/pem.hpp"

namespace crdgate {

/// How to reach a server: its address, any proxy, and the CAs to trust.
struct Route {
  /// Throws ClusterError.
  explicit Route(const ClusterConfig& config);

  Url server;
  std::optional<Url> proxy;
  /// The name that the server's certificate must hold.
  std::string tls_name;
  std::shared_ptr<SSL_CTX> tls;
};

struct HttpRequest {
  std::string_view method;
  std::string target;
  NamedTexts headers;
  std::string_view body;
};

struct ResponseHead {
  int code = 0;
  std::optional<std::chrono::seconds> retry_after;
  std::vector<std::string> warnings;
  std::string location;
};

/// A blocking HTTP/1.1 connection, for one thread at a time. It throws ClusterError, and is unusable
/// afterwards.
class Connection {
 public:
  Connection(const Route& route, const std::optional<KeyPair>& client_certificate,
             const CallContext& context);
  ~Connection();

  /// The context also applies to reading the body.
  ResponseHead send(const HttpRequest& request, const CallContext& context);

  /// The next piece of the response's body, valid until the next call, or nothing at its end.
  std::string_view read();

  /// Whether the response has been read whole, and the server takes another request.
  bool reusable() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace crdgate
