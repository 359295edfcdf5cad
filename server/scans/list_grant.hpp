#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include "cluster/client/client.hpp"
#include "server/telemetry/metric_family.hpp"
#include "system/mutex.hpp"

namespace crdgate {

/// Keeps one ClusterRole's rules in step with the installed CRDs, so that this server may list and watch
/// their objects.
///
/// That takes `escalate` on the role, which a ValidatingAdmissionPolicy of the same name must limit. The role
/// is written only after a dry run has shown that policy to be in force. For any number of threads.
class ListGrant {
 public:
  /// `client` must outlive this.
  ListGrant(ApiClient& client, std::string role);

  /// False for a CRD in a built-in API group, which the policy refuses.
  static bool may_grant(std::string_view crd);

  /// Call it after a 403 for the objects of `crd`. It brings the role up to date, and returns whether that is
  /// recent enough for the API server not to know yet. Throws ClusterError if the API server keeps failing.
  bool is_about_to_allow(std::string_view crd, const CallContext& context);
  /// A CRD is about to be created or deleted.
  void expect_change();

  /// Whether the role can be used. If the last attempt failed it tries again, since the policy comes into
  /// force only after the pods of a new installation have started.
  bool is_usable(const CallContext& context);
  MetricFamilies metric_families() const;

 private:
  void repeat(const std::stop_token& stop);
  /// Returns whether `expect_change` was called.
  bool await_change(const std::stop_token& stop, std::chrono::seconds time);
  /// Brings the role up to date, with `crd` in it unless that is empty. False if the role cannot be used.
  bool extend_to(std::string_view crd, const CallContext& context);
  /// Returns why the role cannot be used, or "".
  std::string update_role(std::string_view crd, const CallContext& context);
  bool policy_is_in_force(Value role, const CallContext& context);

  ApiClient& client_;
  const std::string role_;
  const std::string path_;
  /// Whether the last attempt found the role usable.
  std::atomic<bool> is_active_ = false;
  CallMutex updating_;
  std::optional<std::string> logged_fault_;

  Mutex mutex_;
  std::condition_variable_any change_expected_;
  bool expects_change_ GUARDED_BY(mutex_) = false;
  /// By CRD, since the role was last written.
  std::map<std::string, std::chrono::steady_clock::time_point> first_refusals_ GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace crdgate
