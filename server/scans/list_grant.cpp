#include "server/scans/list_grant.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cluster/client/backoff.hpp"
#include "cluster/client/url.hpp"
#include "cluster/store/installed_crds.hpp"
#include "server/telemetry/log.hpp"
#include "validation/rules/built_in_names.hpp"

namespace crdgate {
namespace {

using namespace std::chrono_literals;

constexpr int most_role_writes = 8;
/// After this long, a CRD that is still refused is waited for again, since its binding may be new.
constexpr auto memory_of_refusal = 2min;

Value rule_for(Value verbs, std::string_view group, Value resources) {
  return Value::object({{"apiGroups", Value::array({group})},
                        {"resources", std::move(resources)},
                        {"verbs", std::move(verbs)}});
}

/// Every replica makes the same rules, so that they do not undo one another's writes.
Value rules_for(const std::set<std::string>& crds) {
  std::map<std::string_view, Value> plurals_by_group;
  for (const std::string_view name : crds) {
    if (ListGrant::may_grant(name)) plurals_by_group[group_of(name)].push(name.substr(0, name.find('.')));
  }
  Value rules;
  for (auto& [group, plurals] : plurals_by_group) {
    rules.push(rule_for(Value::array({"list", "watch"}), group, std::move(plurals)));
  }
  return rules;
}

}  // namespace

ListGrant::ListGrant(ApiClient& client, std::string role)
    : client_(client),
      role_(std::move(role)),
      path_("/apis/rbac.authorization.k8s.io/v1/clusterroles/" + url_escape(role_)),
      thread_([this](const std::stop_token& stop) { repeat(stop); }) {}

bool ListGrant::may_grant(std::string_view crd) {
  return built_in_group_named(group_of(crd)) == nullptr;
}

bool ListGrant::is_about_to_allow(std::string_view crd, const CallContext& context) {
  if (!may_grant(crd) || !extend_to(crd, context)) return false;
  const auto now = std::chrono::steady_clock::now();
  const MutexLock lock(mutex_);
  std::erase_if(first_refusals_,
                [&](const auto& refusal) { return now > refusal.second + memory_of_refusal; });
  return now < first_refusals_.emplace(crd, now).first->second + time_to_take_effect;
}

bool ListGrant::is_usable(const CallContext& context) {
  try {
    return is_active_ || extend_to("", context.within(2s));
  } catch (const ClusterError&) {
    return false;
  }
}

bool ListGrant::extend_to(std::string_view crd, const CallContext& context) {
  if (!updating_.try_lock(context)) {
    throw ClusterError(ClusterError::Kind::timeout, "timed out granting the right to list");
  }
  const std::lock_guard lock(updating_, std::adopt_lock);
  std::string fault;
  try {
    with_retries(context, {}, [&] {
      fault = retry_on_conflict(most_role_writes, [&] { return update_role(crd, context); });
    });
  } catch (const ClusterError& error) {
    if (error.code != 403 && error.code != 404 && error.code != 422) throw;
    fault = error.what();
  }
  is_active_ = fault.empty();
  if (logged_fault_ != fault) {
    logged_fault_ = fault;
    Value fields = Value::object({{"role", role_}});
    if (!fault.empty()) fields.set("failure", fault);
    log(fault.empty() ? LogLevel::info : LogLevel::warning,
        fault.empty() ? "auto-grant active" : "auto-grant inactive", fields);
  }
  return fault.empty();
}

std::string ListGrant::update_role(std::string_view crd, const CallContext& context) {
  Value role = client_.get(path_, context);
  std::set<std::string> crds;
  for (CrdListing& listing : list_crds(client_, context)) crds.insert(std::move(listing.name));
  // The list comes from a cache, which may not have the CRD yet.
  if (!crd.empty()) crds.emplace(crd);
  Value rules = rules_for(crds);
  const bool is_up_to_date = std::ranges::equal(rules.items(), role["rules"].items());
  if (is_up_to_date && is_active_) return "";
  if (!policy_is_in_force(role, context)) {
    return fmt::format("the ValidatingAdmissionPolicy {} is not in force", role_);
  }
  role.set("rules", std::move(rules));
  if (is_up_to_date) return "";
  client_.replace(path_, role, context);
  const MutexLock lock(mutex_);
  first_refusals_.clear();
  return "";
}

/// Tries a rule that grants nothing real, with a verb that the policy refuses.
bool ListGrant::policy_is_in_force(Value role, const CallContext& context) {
  role.set("rules",
           Value::array({rule_for(Value::array({"get"}), "probe.crdgate.dev", Value::array({"probes"}))}));
  try {
    client_.replace(path_ + "?dryRun=All", role, context);
    return false;
  } catch (const ClusterError& error) {
    const std::string refusal = fmt::format("ValidatingAdmissionPolicy '{}'", role_);
    if (error.status["message"].text().find(refusal) == std::string_view::npos) throw;
    return true;
  }
}

void ListGrant::expect_change() {
  const MutexLock lock(mutex_);
  expects_change_ = true;
  change_expected_.notify_one();
}

MetricFamilies ListGrant::metric_families() const {
  return {{"crdgate_auto_grant_active",
           "Whether the pods can keep their right to list in step with the CRDs.",
           {{is_active_ ? 1.0 : 0.0}}}};
}

void ListGrant::repeat(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    bool is_settled = false;
    try {
      is_settled = extend_to("", {deadline_in(10s), stop});
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      log(LogLevel::warning, "auto-grant failed", Value::object({{"failure", error.what()}}));
    }
    // The API server stores a CRD only after its review, and a chart brings many at once.
    if (await_change(stop, is_settled ? 60s : 5s)) sleep_unless_stopped(stop, 1s);
  }
}

bool ListGrant::await_change(const std::stop_token& stop, std::chrono::seconds time) {
  const MutexLock lock(mutex_);
  change_expected_.wait_for(mutex_, stop, time, [this]() REQUIRES_LOCK(mutex_) { return expects_change_; });
  return std::exchange(expects_change_, false);
}

}  // namespace crdgate
