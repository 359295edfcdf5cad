#include "certs/identity.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/ssl.h>

#include "certs/authority.hpp"
#include "certs/shared_trust.hpp"
#include "certs/token.hpp"
#include "cluster/client/url.hpp"
#include "system/file.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

void require(bool condition, const std::string& message) {
  if (!condition) throw std::runtime_error(message);
}

bool is_host(const std::string& host) {
  const std::string lowered = lower_case(host);
  return is_ip_address(host) ||
         (!host.empty() &&
          lowered.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.*") == std::string::npos);
}

IdentityOptions checked(IdentityOptions options, const ApiClient* cluster) {
  const bool has_files = !options.certificate_file.empty();
  const bool has_secret = !options.secret.empty();
  require(has_files != options.key_file.empty(), "--tls-cert-file and --tls-private-key-file go together");
  require(has_secret != options.webhook_configuration.empty(),
          "--secret and --webhook-configuration go together");
  require(!has_secret || cluster != nullptr, "--secret needs a cluster: run in a pod, or give --kubeconfig");
  require(options.authority_output_file.empty() || (!has_files && !has_secret),
          "--tls-ca-output-file is for a server that has neither --tls-cert-file nor --secret");
  for (const std::string& host : options.hosts) {
    require(is_host(host), fmt::format("--tls-host {} is neither a DNS name nor an address", quote(host)));
  }

  const auto& [authority, certificate, token, overlap] = options.lifetimes;
  require(overlap >= 1s, "--rotation-overlap must be at least 1s");
  require(certificate >= 3s, "--certificate-lifetime must be at least 3s");
  require(token >= 2 * overlap, "--token-lifetime must be at least twice --rotation-overlap");
  require(authority <= std::chrono::years(100), "--ca-lifetime must be at most 100 years");
  require(
      authority >= 3 * (certificate + overlap),
      "--ca-lifetime must be at least three times the sum of --certificate-lifetime and --rotation-overlap");

  options.interval =
      std::min(options.interval, std::chrono::milliseconds(std::min(overlap, certificate)) / 4);
  if (!has_secret && options.hosts.empty()) options.hosts = {"localhost", "127.0.0.1", "::1"};
  if (!options.log) options.log = [](bool /*is_problem*/, const std::string& /*message*/) {};
  return options;
}

KeyPair usable_pair(const std::string& certificate_pem, const std::string& key_pem) {
  KeyPair pair = read_key_pair(certificate_pem, key_pem);
  if (const Timestamp expiry = expiry_of(pair.chain.front()); expiry < current_time()) {
    throw PemError("the certificate expired at " + format_timestamp(expiry));
  }
  // OpenSSL refuses a weak key only when it is put to use.
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_server_method()),
                                                                  SSL_CTX_free);
  const std::unique_ptr<SSL, decltype(&SSL_free)> connection(SSL_new(context.get()), SSL_free);
  check_openssl(connection != nullptr, "cannot set up TLS");
  use_key_pair(connection.get(), pair);
  return pair;
}

/// All that the server's threads see. It is replaced whole.
struct Snapshot {
  std::optional<KeyPair> pair;
  std::vector<std::string> tokens;
  bool is_trusted = false;
  bool is_switched_off = false;
  IdentityStatus status;
};

}  // namespace

class Identity::Updater {
 public:
  Updater(IdentityOptions options, ApiClient* cluster) : options_(checked(std::move(options), cluster)) {
    if (!options_.secret.empty()) {
      shared_.emplace(options_, *cluster);
    } else if (options_.certificate_file.empty()) {
      make_own_authority();
    }
    // The empty token stands for the bare path.
    if (!shared_ && options_.token_file.empty()) draft_.tokens = {""};
    load_tokens();
    refresh_certificate();
    draft_.is_trusted = !shared_;
    commit();
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  }

  std::shared_ptr<const Snapshot> snapshot() const {
    const std::scoped_lock lock(mutex_);
    return snapshot_;
  }

 private:
  void run(const std::stop_token& stop) {
    stop_ = stop;
    while (!stop.stop_requested()) {
      if (shared_) {
        attempt("the cluster", [this] { synchronize(); });
        draft_.is_switched_off = shared_->is_switched_off();
      }
      attempt("the token file", [this] { load_tokens(); });
      attempt("the certificate", [this] { refresh_certificate(); });
      if (shared_ && !shared_->calls().empty()) attempt("the CA bundle", [this] { check_trust(); });
      commit();
      // Until it is trusted, an install may be waiting for this replica.
      const auto pause = draft_.is_trusted ? options_.interval : std::min(options_.interval, 500ms);
      sleep_unless_stopped(stop, pause);
    }
  }

  /// A step that fails leaves what is being served as it is, and is logged when its cause changes.
  void attempt(const std::string& subject, const std::function<void()>& step) {
    try {
      step();
      if (problems_.erase(subject) > 0) options_.log(false, "the problem with " + subject + " is resolved");
    } catch (const std::exception& error) {
      if (stop_.stop_requested()) return;
      ++draft_.status.failures;
      if (std::exchange(problems_[subject], error.what()) != error.what()) options_.log(true, error.what());
    }
  }

  void commit() {
    auto fresh = std::make_shared<const Snapshot>(draft_);
    const std::scoped_lock lock(mutex_);
    snapshot_ = std::move(fresh);
  }

  void synchronize() {
    shared_->synchronize(stop_, [this](std::vector<std::string> tokens) {
      draft_.tokens = std::move(tokens);
      commit();
    });
    require(!shared_->calls().empty(), "the webhook configuration has no webhooks");
  }

  void make_own_authority() {
    // It ends with the process, so it is never rotated.
    own_authority_ = make_authority(std::chrono::days(3650), current_time());
    const std::string& file = options_.authority_output_file;
    if (file.empty() || std::ofstream(file) << to_pem(own_authority_->chain) << std::flush) return;
    throw std::runtime_error(fmt::format("cannot write {}: {}", printable(file), std::strerror(errno)));
  }

  void load_tokens() {
    if (options_.token_file.empty()) return;
    std::vector<std::string> tokens = read_token_file(options_.token_file);
    if (tokens == draft_.tokens) return;
    options_.log(false, fmt::format("read {} from {}", count_of(tokens.size(), "caller token"),
                                    printable(options_.token_file)));
    draft_.tokens = std::move(tokens);
  }

  void refresh_certificate() {
    if (options_.certificate_file.empty()) {
      renew_certificate();
    } else {
      load_certificate();
    }
  }

  void load_certificate() {
    const std::string certificate = read_small_file(options_.certificate_file);
    const std::string key = read_small_file(options_.key_file);
    if (draft_.pair && certificate + key == source_) return;
    try {
      serve(usable_pair(certificate, key), certificate + key, "from " + printable(options_.certificate_file));
    } catch (const PemError& error) {
      throw PemError(fmt::format("cannot use {} and {}: {}{}", printable(options_.certificate_file),
                                 printable(options_.key_file), error.what(),
                                 draft_.pair ? "; the last good pair stays in use" : ""));
    }
  }

  void renew_certificate() {
    const std::optional<KeyPair>& signer = shared_ ? shared_->signer() : own_authority_;
    if (!signer) return;
    std::vector<std::string> hosts = options_.hosts;
    if (shared_) {
      for (const WebhookCall& call : shared_->calls()) {
        if (std::ranges::find(hosts, call.host) == hosts.end()) hosts.push_back(call.host);
      }
    }
    const std::string names = fmt::format("for {}", fmt::join(hosts, ", "));
    const std::string source = to_pem(signer->chain) + names;
    const auto lifetime = options_.lifetimes.certificate;
    if (source == source_ && !is_due_for_renewal(draft_.pair->chain.front(), lifetime, current_time()))
      return;
    serve(sign_certificate(*signer, hosts, lifetime, current_time()), source, printable(names));
    draft_.status.authority_expiry = expiry_of(signer->chain.front());
  }

  void serve(KeyPair pair, std::string source, const std::string& description) {
    const Timestamp expiry = expiry_of(pair.chain.front());
    draft_.pair = std::move(pair);
    draft_.status.certificate_expiry = expiry;
    source_ = std::move(source);
    options_.log(false, fmt::format("serving a certificate {}, valid until {}", description,
                                    format_timestamp(expiry)));
  }

  void check_trust() {
    require(draft_.pair.has_value(), "there is no certificate to serve");
    for (const WebhookCall& call : shared_->calls()) {
      // A URL may lead to a proxy, or to a certificate that the API server's system trusts.
      if (!call.origin.empty() && !options_.certificate_file.empty()) continue;
      require(!call.bundle.empty(), "the webhook configuration has no caBundle yet");
      const auto cause =
          why_untrusted(draft_.pair->chain, certificates_in(call.bundle), call.host, current_time());
      require(!cause, fmt::format("with the webhook configuration's caBundle, the API server would refuse "
                                  "the certificate for {}: {}",
                                  printable(call.host), cause.value_or("")));
    }
    draft_.is_trusted = true;
  }

  const IdentityOptions options_;
  std::optional<SharedTrust> shared_;
  std::optional<KeyPair> own_authority_;
  /// What the certificate in use was read or made from.
  std::string source_;
  std::map<std::string, std::string> problems_;
  Snapshot draft_;
  std::stop_token stop_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> snapshot_;
  std::jthread thread_;
};

Identity::Identity(IdentityOptions options, ApiClient* cluster)
    : updater_(std::make_unique<Updater>(std::move(options), cluster)) {}

Identity::~Identity() = default;

bool Identity::ready() const {
  const auto snapshot = updater_->snapshot();
  return snapshot->is_trusted || snapshot->is_switched_off;
}

bool Identity::present(ssl_st* connection) const {
  const auto snapshot = updater_->snapshot();
  try {
    if (snapshot->pair) use_key_pair(connection, *snapshot->pair);
    return snapshot->pair.has_value();
  } catch (const PemError&) {
    return false;
  }
}

bool Identity::admits(std::string_view path) const {
  return matches_token(path, updater_->snapshot()->tokens);
}

IdentityStatus Identity::status() const {
  return updater_->snapshot()->status;
}

}  // namespace crdgate
