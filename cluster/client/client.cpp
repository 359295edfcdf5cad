#include "cluster/client/client.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "cluster/client/connection.hpp"
#include "cluster/client/credentials.hpp"
#include "system/file.hpp"
#include "system/mutex.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_idle_connections = 4;
/// Below the minute after which common load balancers silently drop a connection.
constexpr std::chrono::seconds longest_idle_time{45};
constexpr int most_retries = 10;
constexpr int most_reconnects = 3;
constexpr std::chrono::milliseconds reconnect_pause{100};
constexpr std::size_t error_body_limit = std::size_t{64} << 10U;
constexpr std::size_t longest_quoted_error = 400;
constexpr std::size_t body_limit = std::size_t{32} << 20U;

/// A connection is tied to the client certificate that it was opened with.
struct PooledConnection {
  std::unique_ptr<Connection> connection;
  Certificate client_certificate;
  /// False if a redirect has led to another server.
  bool may_be_kept = false;
  Deadline usable_until;
};

struct Destination {
  Url server;
  std::string target;
};

/// Nothing if the answer is no redirect, or one that cannot be followed with the same request.
std::optional<Destination> redirected(const Destination& from, const ApiCall& call,
                                      const ResponseHead& head) {
  const bool keeps_method = head.code == 307 || head.code == 308;
  if (!keeps_method && !(call.method == "GET" && head.code >= 301 && head.code <= 303)) return std::nullopt;
  if (head.location.starts_with('/')) return Destination{from.server, head.location};
  const auto server = Url::parse(head.location);
  if (!server || server->scheme != from.server.scheme) return std::nullopt;
  return Destination{*server, server->path.empty() ? "/" : server->path};
}

Certificate certificate_of(const Credential& credential) {
  return credential.certificate ? credential.certificate->chain.front() : nullptr;
}

ClusterError read_refusal(int code, Connection& connection) {
  std::string body;
  for (auto piece = connection.read(); !piece.empty() && body.size() < error_body_limit;
       piece = connection.read()) {
    body += piece;
  }
  Value status;
  try {
    status = parse_json(body);
    body = status["message"].text();
  } catch (const ParseError&) {
    // A path that is not served, or a proxy, answers in plain text.
    body = trim(body);
  }
  return {ClusterError::Kind::refused,
          fmt::format("the API server answered {}{}{}", code, body.empty() ? "" : ": ",
                      printable(shorten(body, longest_quoted_error))),
          code, std::move(status)};
}

}  // namespace

struct ApiClient::State {
  explicit State(ClusterConfig given) : config(std::move(given)), route(config), credentials(config) {}

  HttpRequest request_for(const ApiCall& call, const Destination& to, const Credential& credential) const {
    HttpRequest request{.method = call.method, .target = to.target, .body = call.body};
    // As in kubectl, credentials are never sent over plain HTTP.
    if (to.server.scheme == "https") {
      request.headers = config.headers;
      if (!credential.token.empty()) {
        request.headers.emplace_back("Authorization", "Bearer " + credential.token);
      }
    }
    request.headers.emplace_back("Accept", call.accept);
    // The API server takes the name of the field manager from this.
    request.headers.emplace_back("User-Agent", "crdgate/" CRDGATE_VERSION);
    if (!call.body.empty()) request.headers.emplace_back("Content-Type", call.content_type);
    return request;
  }

  PooledConnection take_idle(const Credential& credential) {
    const MutexLock lock(mutex);
    std::erase_if(idle, [&](const PooledConnection& pooled) {
      return pooled.client_certificate != certificate_of(credential) || pooled.usable_until < deadline_in({});
    });
    if (idle.empty()) return {};
    PooledConnection pooled = std::move(idle.back());
    idle.pop_back();
    return pooled;
  }

  void keep(PooledConnection pooled) {
    if (!pooled.may_be_kept || !pooled.connection->reusable()) return;
    pooled.usable_until = deadline_in(longest_idle_time);
    const MutexLock lock(mutex);
    if (idle.size() < most_idle_connections) idle.push_back(std::move(pooled));
  }

  /// With the CAs that a pod's file holds now.
  Route current_route(const Url& server) const {
    Route current = route;
    try {
      const std::string authorities =
          config.authorities_file.empty() ? config.authorities : read_small_file(config.authorities_file);
      if (authorities != config.authorities && !authorities.empty()) {
        current.tls = Route({.server = config.server, .authorities = authorities}).tls;
      }
    } catch (const ClusterError&) {
      // The file may be in the middle of being replaced, and the first CAs are likely to be good still.
      current.tls = route.tls;
    }
    if (server.host != route.server.host) current.tls_name = server.host;
    current.server = server;
    return current;
  }

  ResponseHead send(const ApiCall& call, const Destination& to, const Credential& credential,
                    const CallContext& context, PooledConnection& pooled) {
    const HttpRequest request = request_for(call, to, credential);
    const bool is_own_server = to.server.authority() == route.server.authority();
    if (is_own_server) pooled = take_idle(credential);
    try {
      if (pooled.connection) return pooled.connection->send(request, context);
    } catch (const ClusterError& error) {
      // Whatever ended this connection has most likely ended the idle ones too.
      const MutexLock lock(mutex);
      idle.clear();
      if (error.kind != ClusterError::Kind::unreachable) throw;
    }
    for (int reconnects = 0;; ++reconnects) {
      try {
        pooled = {std::make_unique<Connection>(current_route(to.server), credential.certificate, context),
                  certificate_of(credential), is_own_server};
        return pooled.connection->send(request, context);
      } catch (const ClusterError& error) {
        // A load balancer takes a connection before it knows that its back end has gone.
        const bool may_retry = error.was_dropped && call.method == "GET" && reconnects < most_reconnects;
        if (!may_retry || time_until(context.deadline) <= reconnect_pause) throw;
      }
      context.sleep(reconnect_pause);
    }
  }

  /// Sends the call, with retries, and returns the connection from which to read the successful answer.
  PooledConnection open(const ApiCall& call, CallContext context) {
    bool renewed = false;
    Destination to{route.server, route.server.path + call.path};
    for (int retries = 0;; ++retries) {
      context.throw_if_stopped();
      const auto credential = credentials.current(context);
      PooledConnection pooled;
      const ResponseHead head = send(call, to, *credential, context, pooled);
      const auto& [code, retry_after, warnings, location] = head;
      if (call.on_warning) std::ranges::for_each(warnings, call.on_warning);
      if (code / 100 == 2) return pooled;
      if (const auto next = redirected(to, call, head);
          next && call.follows_redirects && retries < most_retries) {
        to = *next;
        continue;
      }
      ClusterError error = read_refusal(code, *pooled.connection);
      keep(std::move(pooled));
      if (code == 401 && !renewed) {
        renewed = true;
        if (credentials.reject(credential)) continue;
      }
      const bool may_retry =
          call.obeys_retry_after && retry_after && (code == 429 || code >= 500) && retries < most_retries;
      if (!may_retry || *retry_after >= time_until(context.deadline)) throw std::move(error);
      context.sleep(*retry_after);
    }
  }

  const ClusterConfig config;
  const Route route;
  Credentials credentials;
  Mutex mutex;
  std::vector<PooledConnection> idle GUARDED_BY(mutex);
};

ApiClient::ApiClient(ClusterConfig config) : state_(std::make_unique<State>(std::move(config))) {}

ApiClient::~ApiClient() = default;

void ApiClient::stream(const ApiCall& call, const CallContext& context,
                       const std::function<void(const ChunkSource&)>& read) {
  PooledConnection pooled = state_->open(call, context);
  try {
    read([&] {
      context.throw_if_stopped();
      return pooled.connection->read();
    });
  } catch (const ParseError& cause) {
    ClusterError error(ClusterError::Kind::unreadable,
                       fmt::format("the API server's answer cannot be read: {}", cause.what()));
    error.past_limit = cause.past_limit;
    throw std::move(error);
  }
  state_->keep(std::move(pooled));
}

Value ApiClient::call(const ApiCall& call, const CallContext& context) {
  Value answer;
  stream(call, context, [&](const ChunkSource& source) {
    std::string body;
    for (auto piece = source(); !piece.empty(); piece = source()) {
      body += piece;
      if (body.size() > body_limit) throw ParseError("it is larger than the limit of 32 MiB", {});
    }
    answer = parse_json(body, {}, context.limits);
  });
  return answer;
}

Value ApiClient::get(std::string path, const CallContext& context) {
  return call({.path = std::move(path)}, context);
}

Value ApiClient::create(std::string path, const Value& object, const CallContext& context) {
  return call({.method = "POST", .path = std::move(path), .body = to_json(object)}, context);
}

Value ApiClient::replace(std::string path, const Value& object, const CallContext& context) {
  return call({.method = "PUT", .path = std::move(path), .body = to_json(object)}, context);
}

std::string ApiClient::server_version(const CallContext& context) {
  const Value version = get("/version", context);
  // A server may emulate an older release than its own, and then follows that one's rules.
  if (const auto emulated = version["emulationMinor"].text();
      !emulated.empty() && !version["minor"].text().starts_with(emulated)) {
    return fmt::format("v1.{}", emulated);
  }
  return std::string(version["gitVersion"].text());
}

bool ApiClient::is_in_pod() const {
  return state_->config.is_in_pod;
}

const std::string& ApiClient::server() const {
  return state_->config.server;
}

}  // namespace crdgate
