#include "cluster/store/helm_releases.hpp"

#include <charconv>
#include <exception>
#include <map>

#include <fmt/format.h>

#include "cluster/client/backoff.hpp"
#include "cluster/client/paging.hpp"
#include "cluster/client/url.hpp"
#include "cluster/store/installed_crds.hpp"
#include "validation/model/names.hpp"
#include "validation/rules/helm.hpp"

namespace crdgate {
namespace {

struct RecordListing {
  auto operator<=>(const RecordListing&) const = default;

  bool is_deployed = false;
  int revision = 0;
  std::string name;
};

/// The path of the current record of each release below `scope` that has this name, or any name if it is
/// empty.
std::vector<std::string> current_records(ApiClient& client, std::string_view scope, std::string_view resource,
                                         std::string_view name, const CallContext& context) {
  const ListQuery query{
      .path = fmt::format("/api/v1{}/{}?labelSelector={}", scope, resource,
                          url_escape(name.empty() ? "owner=helm" : fmt::format("owner=helm,name={}", name))),
      .metadata_only = true};
  // By namespace and release.
  std::map<std::pair<std::string, std::string>, RecordListing> by_release;
  with_retries(context, {}, [&] {
    list_all(client, query, context, [&](const Value& record) {
      const Value& metadata = record["metadata"];
      RecordListing listing{.is_deployed = metadata["labels"]["status"].text() == "deployed",
                            .name = std::string(metadata["name"].text())};
      const std::string_view revision = metadata["labels"]["version"].text();
      std::from_chars(revision.begin(), revision.end(), listing.revision);
      RecordListing& current = by_release[{std::string(metadata["namespace"].text()),
                                           std::string(metadata["labels"]["name"].text())}];
      current = std::max(current, listing);
    });
  });
  std::vector<std::string> paths;
  paths.reserve(by_release.size());
  for (const auto& [release, listing] : by_release) {
    paths.push_back(fmt::format("/api/v1/namespaces/{}/{}/{}", url_escape(release.first), resource,
                                url_escape(listing.name)));
  }
  return paths;
}

}  // namespace

std::optional<HelmRelease> fetch_helm_release(ApiClient& client, std::string_view id,
                                              const CallContext& context) {
  const std::string_view in_namespace = id.substr(0, id.find('/'));
  const std::string_view name = id.substr(std::min(in_namespace.size() + 1, id.size()));
  if (!is_dns_subdomain(in_namespace) || !is_dns_subdomain(name)) return std::nullopt;
  const std::string own = fmt::format("/namespaces/{}", in_namespace);
  // Helm's two drivers, and then Flux, which may keep the records in another namespace.
  const std::pair<std::string_view, std::string_view> places[] = {
      {own, "secrets"}, {own, "configmaps"}, {"", "secrets"}};
  std::exception_ptr first_refusal;
  for (const auto& [scope, resource] : places) {
    try {
      for (const std::string& path : current_records(client, scope, resource, name, context)) {
        HelmRelease release = decode_helm_record(client.get(path, context), context.limits);
        if (release.id() == id && release.status != "uninstalled") return release;
      }
    } catch (const ClusterError& error) {
      if (error.code != 403) throw;
      if (!first_refusal) first_refusal = std::current_exception();
    }
  }
  if (first_refusal) std::rethrow_exception(first_refusal);
  return std::nullopt;
}

void for_each_helm_release(
    ApiClient& client, const CallContext& context, const std::function<void(const HelmRelease&)>& visit,
    const std::function<void(const std::string& id, const UnreadableRelease&)>& on_unreadable) {
  for (const std::string_view resource : {"secrets", "configmaps"}) {
    for (const std::string& path : current_records(client, "", resource, "", context)) {
      Value record;
      with_retries(context, {}, [&] { record = client.get(path, context); });
      try {
        const HelmRelease release = decode_helm_record(record, context.limits);
        if (release.status != "uninstalled") visit(release);
      } catch (const UnreadableRelease& error) {
        const Value& metadata = record["metadata"];
        on_unreadable(fmt::format("{}/{}", metadata["namespace"].text(), metadata["labels"]["name"].text()),
                      error);
      }
    }
  }
}

std::vector<std::string> crds_annotated_for(ApiClient& client, std::string_view id,
                                            const CallContext& context) {
  // From the watch cache. Helm sets this label with the annotations.
  const ListQuery query{.path = fmt::format("{}?resourceVersion=0&labelSelector={}", crd_collection,
                                            url_escape("app.kubernetes.io/managed-by=Helm")),
                        .metadata_only = true};
  std::vector<std::string> names;
  with_retries(context, {}, [&] {
    names.clear();
    list_all(client, query, context, [&](const Value& crd) {
      if (helm_release_of(crd["metadata"]) == id) names.emplace_back(crd["metadata"]["name"].text());
    });
  });
  return names;
}

}  // namespace crdgate
