#include "cluster/client/credentials.hpp"

#include <fmt/format.h>

#include "system/file.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

Credentials::Credentials(const ClusterConfig& config)
    : config_(config), stale_(config.exec || !config.token_file.empty()) {
  Credential fixed{.token = config.token};
  try {
    if (!config.client_certificate.empty() || !config.client_key.empty()) {
      fixed.certificate = read_key_pair(config.client_certificate, config.client_key);
    }
  } catch (const PemError& error) {
    throw ClusterError(ClusterError::Kind::configuration,
                       fmt::format("the client certificate cannot be used: {}", error.what()));
  }
  current_ = std::make_shared<const Credential>(std::move(fixed));
}

std::shared_ptr<const Credential> Credentials::current(CallContext& context) {
  if (auto credential = cached()) return credential;
  if (!config_.exec || !is_interactive(*config_.exec)) return renew(context);
  const auto time_left = time_until(context.deadline);
  auto credential = renew({Deadline::max(), context.stop});
  context.deadline = deadline_in(time_left);
  return credential;
}

std::shared_ptr<const Credential> Credentials::cached() {
  const std::scoped_lock lock(mutex_);
  return stale_ || (current_->expiry && *current_->expiry <= current_time()) ? nullptr : current_;
}

std::shared_ptr<const Credential> Credentials::renew(const CallContext& context) {
  if (!renewal_.try_lock(context)) {
    throw ClusterError(ClusterError::Kind::timeout, "timed out waiting for the credentials to be renewed");
  }
  const std::lock_guard renewing(renewal_, std::adopt_lock);
  if (auto renewed_meanwhile = cached()) return renewed_meanwhile;
  auto fresh = std::make_shared<const Credential>(config_.exec ? run_exec_plugin(*config_.exec, context)
                                                               : reread_token_file());
  const std::scoped_lock lock(mutex_);
  stale_ = false;
  return current_ = std::move(fresh);
}

bool Credentials::reject(const std::shared_ptr<const Credential>& credential) {
  if (!config_.exec && config_.token_file.empty()) return false;
  const std::scoped_lock lock(mutex_);
  if (credential == current_) stale_ = true;
  return true;
}

Credential Credentials::reread_token_file() const {
  Credential credential = *current_;
  credential.expiry = current_time() + std::chrono::minutes(1);
  try {
    const std::string content = read_small_file(config_.token_file);
    if (trim(content).empty()) {
      throw ClusterError(ClusterError::Kind::configuration,
                         fmt::format("the token file {} is empty", printable(config_.token_file)));
    }
    credential.token = trim(content);
  } catch (const ClusterError&) {
    // The file may be in the middle of being replaced, and the last token is likely to be good still.
    if (credential.token.empty()) throw;
  }
  return credential;
}

}  // namespace crdgate
