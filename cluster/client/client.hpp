#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "cluster/client/config.hpp"
#include "system/call_context.hpp"
#include "system/error.hpp"
#include "validation/document/json.hpp"
#include "validation/document/value.hpp"

namespace crdgate {

struct ApiCall {
  std::string_view method = "GET";
  /// With its query. Escape names with `url_escape`.
  std::string path;
  std::string body;
  std::string_view content_type = "application/json";
  std::string_view accept = "application/json";
  /// If not, a refusal with `Retry-After` is thrown like any other.
  bool obeys_retry_after = true;
  /// If not, a redirect is thrown as a refusal, so the body goes to no other address.
  bool follows_redirects = true;
  /// Given each Warning header of an answer as it was sent: `299 - "text"`.
  std::function<void(std::string_view)> on_warning;
};

/// A blocking client of one API server, for any number of threads at once. It reuses connections, and waits
/// out `Retry-After` while the deadline allows. A call that finds a kept connection dead is sent again, so
/// make writes conditional. Every failure, and every status from 300, is a ClusterError.
class ApiClient {
 public:
  /// Checks the configuration, but does not connect.
  explicit ApiClient(ClusterConfig config);
  ~ApiClient();

  Value call(const ApiCall& call, const CallContext& context);
  Value get(std::string path, const CallContext& context);
  Value create(std::string path, const Value& object, const CallContext& context);
  Value replace(std::string path, const Value& object, const CallContext& context);

  /// Hands a successful answer to `read` as it arrives. A ParseError from `read` becomes a ClusterError;
  /// other exceptions pass through.
  void stream(const ApiCall& call, const CallContext& context,
              const std::function<void(const ChunkSource&)>& read);

  /// Such as "v1.34.3-gke.100", which Release::parse takes.
  std::string server_version(const CallContext& context);

  /// The server's URL, for messages.
  const std::string& server() const;
  /// Whether this process runs in a pod of that cluster, and so can call its Services.
  bool is_in_pod() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace crdgate
