#include "cluster/migrate/helm_users.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cluster/store/helm_releases.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/rules/helm.hpp"

namespace crdgate {
namespace {

constexpr std::chrono::seconds release_read_timeout{60};
constexpr std::chrono::minutes all_releases_timeout{10};

std::string cause_of(const UnreadableRelease& error) {
  return fmt::format("its record cannot be read: {}", error.what());
}

}  // namespace

HelmUsers::HelmUsers(ApiClient& client, const Crd& crd, const MigrationRequest& request)
    : client_(client),
      group_(crd.group),
      kind_(crd.names.kind),
      version_(request.retired),
      others_(request.moved_releases) {
  if (version_.empty() || request.skips_release_search) return;
  try {
    for_each_helm_release(
        client_, deadline_in(all_releases_timeout), [this](const HelmRelease& release) { add(release); },
        [this](const std::string& release, const UnreadableRelease& error) {
          if (!is_known(release)) users_[release] = cause_of(error);
        });
  } catch (const ClusterError& error) {
    if (error.code != 403) throw;
    search_failure_ = error.what();
  }
}

bool HelmUsers::holds(const Value& object) {
  if (version_.empty()) return false;
  const bool has_helm_entry =
      std::ranges::any_of(object["metadata"]["managedFields"].items(), [&](const Value& entry) {
        return is_helm_entry(entry) && version_of(entry["apiVersion"]) == version_;
      });
  if (const std::string release = helm_release_of(object["metadata"]); !release.empty()) {
    if (!is_known(release)) read(release);
    return users_.contains(release);
  }
  // A hook's object, or one that was replaced by hand, does not say whose it is.
  return has_helm_entry && may_be_any();
}

bool HelmUsers::is_known(const std::string& release) const {
  return users_.contains(release) || std::ranges::count(others_, release) > 0;
}

void HelmUsers::read(const std::string& release) {
  try {
    if (const auto stored = fetch_helm_release(client_, release, deadline_in(release_read_timeout)))
      return add(*stored);
    users_[release] = "it has no record in a Secret or a ConfigMap";
  } catch (const ClusterError& error) {
    users_[release] = error.what();
  } catch (const UnreadableRelease& error) {
    users_[release] = cause_of(error);
  }
}

void HelmUsers::add(const HelmRelease& release) {
  const std::string id = release.id();
  if (is_known(id)) return;
  const std::string api_version = fmt::format("{}/{}", group_, version_);
  const auto note_use = [&](const Value& object) {
    if (object["apiVersion"].text() == api_version && object["kind"].text() == kind_) users_[id];
  };
  for_each_helm_object(release.manifest, group_, note_use);
  for (const std::string& hook : release.hooks) for_each_helm_object(hook, group_, note_use);
  if (!users_.contains(id)) others_.push_back(id);
}

}  // namespace crdgate
