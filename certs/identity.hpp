#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "certs/lifetimes.hpp"

struct ssl_st;

namespace crdgate {

class ApiClient;

/// The certificate comes from the files if they are named, else from the authority in the Secret, else from
/// an authority that lives only in this process. The tokens come from `token_file` if it is named, else from
/// the Secret; with neither there are none.
struct IdentityOptions {
  std::string certificate_file;
  std::string key_file;
  /// One token a line.
  std::string token_file;

  /// The Secret as NAMESPACE/NAME, and the ValidatingWebhookConfiguration to publish in: both or neither.
  std::string secret;
  std::string webhook_configuration;

  /// DNS names and addresses for a certificate that crdgate issues. With a Secret, those that the webhook
  /// configuration calls are added; without, the default is loopback.
  std::vector<std::string> hosts;
  /// Where to write the certificate of the authority that lives only in this process, for clients to trust.
  std::string authority_output_file;

  Lifetimes lifetimes;
  /// How often the files and the cluster are read again.
  std::chrono::milliseconds interval = std::chrono::seconds(2);
  /// Told of each change, and of each problem once. It is never given a token or a key.
  std::function<void(bool is_problem, const std::string& message)> log;
};

struct IdentityStatus {
  std::optional<std::chrono::system_clock::time_point> certificate_expiry;
  /// Only for an authority that crdgate created.
  std::optional<std::chrono::system_clock::time_point> authority_expiry;
  /// How many attempts to reload, rotate or publish have failed.
  std::uint64_t failures = 0;
};

/// The server's certificate and caller tokens. A thread of its own keeps both current; any thread may ask.
class Identity {
 public:
  /// `cluster` is needed only with a Secret, and must outlive this. Throws std::runtime_error for options
  /// that do not fit together and for a bad file, naming it. A cluster that fails only delays `ready`.
  Identity(IdentityOptions options, ApiClient* cluster);
  ~Identity();

  /// Whether the API server has been given what it needs to call this replica. Once it has, this stays true.
  /// With no webhook configuration it needs nothing, and an unready pod would only block a drain.
  bool ready() const;

  /// Gives the current certificate to a connection, before its handshake. False if there is none yet.
  bool present(ssl_st* connection) const;

  /// Whether a review at this path (without the query) is answered: `/validate/TOKEN`, or `/validate` if
  /// there are no tokens. Takes the same time for any wrong token.
  bool admits(std::string_view path) const;

  IdentityStatus status() const;

 private:
  class Updater;
  std::unique_ptr<Updater> updater_;
};

}  // namespace crdgate
