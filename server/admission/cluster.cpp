#include "server/admission/cluster.hpp"

#include <utility>

#include "cluster/store/access_review.hpp"
#include "server/telemetry/log.hpp"

namespace crdgate {

using namespace std::chrono_literals;

Cluster::Cluster(ClusterConfig config, std::string account, std::string granted_role)
    : client_(std::move(config)),
      account_(std::move(account)),
      grant_(granted_role.empty() ? nullptr : std::make_unique<ListGrant>(client_, std::move(granted_role))),
      thread_([this](const std::stop_token& stop) { poll_release(stop); }) {}

ClusterStore Cluster::store(CallContext context, ClusterReading reading) {
  reading.webhook_account = account_;
  reading.request_access = [this](const Crd& crd, const CallContext& call) {
    return grant_ && grant_->is_about_to_allow(crd.name, call);
  };
  reading.webhook_access = [this](const Crd& crd, const CallContext& call) {
    return grant_ && ListGrant::may_grant(crd.name) && grant_->is_usable(call)
               ? WebhookAccess()
               : own_access(client_, crd, call, account_);
  };
  return {client_, names_, std::move(context), std::move(reading)};
}

bool Cluster::keeps_installed(std::string_view crd, const CallContext& context) {
  try {
    return is_installed_to_stay(client_, crd, context);
  } catch (const ClusterError&) {
    return false;
  }
}

std::optional<Release> Cluster::release() const {
  const int minor = minor_;
  return minor != 0 ? std::optional(Release{minor}) : std::nullopt;
}

void Cluster::poll_release(const std::stop_token& stop) {
  bool failing = false;
  while (!stop.stop_requested()) {
    try {
      const std::string version = client_.server_version({deadline_in(3s), stop});
      const auto found = Release::parse(version);
      if (found && minor_.exchange(found->minor) != found->minor) {
        log(LogLevel::info, "cluster found", Value::object({{"version", version}}));
        names_.warm(stop);
      }
      failing = false;
    } catch (const std::exception& error) {
      if (!failing && !stop.stop_requested()) {
        log(LogLevel::warning, "cannot read the cluster's version", Value::object({{"error", error.what()}}));
      }
      failing = true;
    }
    sleep_unless_stopped(stop, failing ? 2s : 60s);
  }
}

}  // namespace crdgate
