#include "cli/commands/check_cluster.hpp"

#include <algorithm>

#include "cluster/store/object_list.hpp"
#include "validation/document/positions.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"

namespace crdgate {
namespace {

Deadline deadline_of_one_read() {
  return deadline_in(std::chrono::seconds(60));
}

}  // namespace

ResourceCluster::ResourceCluster(const CheckOptions& options)
    : ResourceCluster(load_kubeconfig(options.kubeconfig, options.context), options.namespace_name) {}

ResourceCluster::ResourceCluster(const ClusterConfig& config, const std::string& namespace_name)
    : client_(config),
      namespace_name_(!namespace_name.empty()          ? namespace_name
                      : !config.namespace_name.empty() ? config.namespace_name
                                                       : "default"),
      release_(Release::parse(client_.server_version(deadline_of_one_read()))),
      listings_(list_crds(client_, deadline_of_one_read())) {}

const Crd* ResourceCluster::crd_of(std::string_view group, std::string_view kind) {
  std::vector<const std::string*> names;
  for (const CrdListing& listing : listings_) {
    if (group_of(listing.name) == group) names.push_back(&listing.name);
  }
  // A group can have hundreds of CRDs, and a plural nearly always starts as its kind does.
  const std::string stem = lower_case(kind.substr(0, kind.size() - 1));
  std::ranges::stable_partition(names, [&](const std::string* name) { return name->starts_with(stem); });
  for (const std::string* name : names) {
    auto known = crds_.find(*name);
    if (known == crds_.end()) {
      std::optional<Value> document = read_installed_crd(client_, *name, deadline_of_one_read());
      known =
          crds_.emplace(*name, document ? std::optional(read_crd(std::move(*document))) : std::nullopt).first;
    }
    const std::optional<Crd>& crd = known->second;
    if (crd && crd->names.kind == kind && crd->is_established()) return &*crd;
  }
  return nullptr;
}

std::optional<Value> ResourceCluster::stored_form_of(const Value& resource, const Crd& installed) {
  ObjectName name = name_of_object(resource);
  if (name.namespace_name.empty()) name.namespace_name = namespace_name_;
  // No object has such a name, and `..` would lead the request elsewhere.
  if (!is_dns_subdomain(name.name) || (installed.scope != "Cluster" && !is_host_label(name.namespace_name)))
    return std::nullopt;
  // The inputs may bring a version that the cluster does not serve yet.
  const Version* version = installed.version(version_of(resource["apiVersion"]));
  if (version == nullptr || !version->served) version = installed.readable_version();
  if (version == nullptr) return std::nullopt;
  try {
    Value stored = client_.get(ObjectList(installed, version->name).item_path(name), deadline_of_one_read());
    stored.set("apiVersion", resource["apiVersion"]);
    move_to(stored, resource.position);
    return stored;
  } catch (const ClusterError& error) {
    if (error.code != 404) throw;
    return std::nullopt;
  }
}

}  // namespace crdgate
