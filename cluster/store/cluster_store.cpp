#include "cluster/store/cluster_store.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cluster/client/paging.hpp"
#include "cluster/client/url.hpp"
#include "cluster/store/installed_crds.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

using Kind = ClusterError::Kind;

ListStatus failed(std::string cause, std::string fix) {
  return {ListStatus::Outcome::failed, std::move(cause), std::move(fix)};
}

bool is_timeout(const ClusterError& error) {
  return error.kind == Kind::timeout || error.code == 504;
}

/// Explains a failure that any list can have.
ListStatus explain(const ClusterError& error) {
  if (is_timeout(error)) {
    return failed("timed out", "Try again when the API server is less busy.");
  }
  switch (error.kind) {
    case Kind::configuration: return failed(error.what(), "Fix the kubeconfig's credentials and retry.");
    case Kind::cancelled: return failed(error.what(), "Try again.");
    case Kind::unreachable: return failed(error.what(), "Try again when the API server can be reached.");
    case Kind::unreadable: return failed(error.what(), "Check that kubectl get can list them.");
    default: break;
  }
  switch (error.code) {
    case 401: return failed("the API server rejected the credentials (401)", "Renew them, and try again.");
    case 410: return failed("the list expired between two pages (410)", "Try again.");
    case 429: return failed("the API server is overloaded (429)", "Try again when it is less busy.");
    default:
      return failed(fmt::format("the API server failed to list them ({})", error.code),
                    "Try again; kubectl get shows the server's reason.");
  }
}

ListStatus explain(const ClusterError& error, const Crd& crd) {
  const std::string list_it = "kubectl get --all-namespaces " + shell_word(printable(crd.name));
  if (error.code == 403) {
    return {ListStatus::Outcome::not_allowed,
            fmt::format("listing {} is not allowed (403)", printable(crd.name)),
            fmt::format("Grant list on the API group {}: for the webhook, add it to the chart value "
                        "storedObjects.apiGroups, or set storedObjects.autoGrant.",
                        printable(crd.group))};
  }
  if (error.code == 404) {
    return failed("the API server does not serve them (404)",
                  "Try again when the installed CRD is established and serves a version.");
  }
  if (error.code == 500 &&
      error.status["message"].text().find("conversion webhook") != std::string_view::npos) {
    return failed("the CRD's conversion webhook failed (500)",
                  fmt::format("Fix that webhook; `{}` shows its error.", list_it));
  }
  ListStatus status = explain(error);
  if (is_timeout(error) && crd.conversion.by_webhook()) {
    status.fix =
        "Check that the CRD's conversion webhook answers, or try again when the API server is less busy.";
  } else if (error.code == 500) {
    status.fix = fmt::format("An object may be undecodable; `{}` shows the server's reason.", list_it);
  }
  return status;
}

}  // namespace

ListStatus ClusterObjects::for_each_object(const Crd& crd, std::string_view version,
                                           const ObjectVisitor& visitor) {
  const ObjectList list(crd, version);
  try {
    if (reading_.only_first_objects) {
      return read_first_objects(client_, list, context_, visitor) ? ListStatus() : ListStatus::unfinished();
    }
    for (const ObjectName& name : reading_.only_named)
      read_page(client_, {.path = list.path_of(name)}, "", context_, visitor);
    if (reading_.only_named.empty())
      read_all_objects(client_, list, context_, access_request_for(crd), visitor);
    return {};
  } catch (const ClusterError& error) {
    return explain(error, crd);
  }
}

ListStatus ClusterObjects::count_objects(const Crd& crd, std::string_view version, std::size_t samples,
                                         std::size_t& count, const std::function<void(Value)>& visit) {
  const ListQuery query{.path = ObjectList(crd, version).path(),
                        .metadata_only = true,
                        .page_size = std::clamp<std::size_t>(samples, 1, usual_page_size)};
  std::vector<Value> sampled;
  const Projection identity = identity_projection();
  const auto sample = [&](const Value& object) {
    if (++count <= samples) sampled.push_back(project(object, identity));
  };
  ListStatus status;
  try {
    // If the last attempt fails on the way, the count is of those that it saw.
    with_retries(
        context_, [&](const ClusterError& error) { return error.code == 403 && access_request_for(crd)(); },
        [&] {
          count = 0;
          sampled.clear();
          Pager pager(client_, query);
          do {
            pager.read_next(context_, {sample});
            pager.set_page_size(usual_page_size);
          } while (!pager.has_ended() && (count < samples || pager.total() == 0));
          count = pager.total();
        });
  } catch (const ClusterError& error) {
    status = explain(error, crd);
  }
  for (Value& object : sampled) visit(std::move(object));
  return status;
}

RequestAccess ClusterObjects::access_request_for(const Crd& crd) const {
  return [this, &crd] { return reading_.request_access && reading_.request_access(crd, context_); };
}

WebhookAccess ClusterObjects::webhook_access(const Crd& crd) {
  return reading_.webhook_access ? reading_.webhook_access(crd, halfway()) : WebhookAccess();
}

bool ClusterObjects::lacks_service(std::string_view namespace_name, std::string_view name) {
  return service_presence(namespace_name, name) == Presence::absent;
}

ClusterObjects::Presence ClusterObjects::service_presence(std::string_view namespace_name,
                                                          std::string_view name) {
  if (namespace_name.empty() || name.empty()) return Presence::unknown;
  try {
    client_.get(
        fmt::format("/api/v1/namespaces/{}/services/{}", url_escape(namespace_name), url_escape(name)),
        halfway());
    return Presence::present;
  } catch (const ClusterError& error) {
    if (error.status["reason"].text() == "NotFound") return Presence::absent;
    return error.code == 403 ? Presence::not_allowed : Presence::unknown;
  }
}

ListStatus ClusterStore::for_each_name_holder(const Crd& /*crd*/,
                                              const std::function<void(const InstalledNames&)>& visit) {
  CrdNameCache::Snapshot installed;
  try {
    installed = names_.current(halfway());
  } catch (const ClusterError& error) {
    if (error.code != 403) return explain(error);
    return {ListStatus::Outcome::not_allowed, "listing CRDs is not allowed (403)",
            "Grant get and list on customresourcedefinitions."};
  }
  for (const auto& names : installed) visit(*names);
  return {};
}

bool ClusterStore::still_holds(const InstalledNames& installed) {
  try {
    return names_of(client().get(crd_path(installed.crd), halfway())).names == installed.names;
  } catch (const ClusterError& error) {
    return error.code != 404;
  }
}

}  // namespace crdgate
