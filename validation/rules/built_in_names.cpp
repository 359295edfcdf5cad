#include "validation/rules/built_in_names.hpp"

#include <algorithm>
#include <array>

namespace crdgate {
namespace {

/// The stored resources of Kubernetes 1.34: plural, singular and short names.
constexpr auto built_in_resources = std::to_array<std::array<std::string_view, 4>>({
    {"apiservices", "apiservice"},
    {"bindings", "binding"},
    {"certificatesigningrequests", "certificatesigningrequest", "csr"},
    {"clusterrolebindings", "clusterrolebinding"},
    {"clusterroles", "clusterrole"},
    {"componentstatuses", "componentstatus", "cs"},
    {"configmaps", "configmap", "cm"},
    {"controllerrevisions", "controllerrevision"},
    {"cronjobs", "cronjob", "cj"},
    {"csidrivers", "csidriver"},
    {"csinodes", "csinode"},
    {"csistoragecapacities", "csistoragecapacity"},
    {"customresourcedefinitions", "customresourcedefinition", "crd", "crds"},
    {"daemonsets", "daemonset", "ds"},
    {"deployments", "deployment", "deploy"},
    {"deviceclasses", "deviceclass"},
    {"endpoints", "endpoints", "ep"},
    {"endpointslices", "endpointslice"},
    {"events", "event", "ev"},
    {"flowschemas", "flowschema"},
    {"horizontalpodautoscalers", "horizontalpodautoscaler", "hpa"},
    {"ingressclasses", "ingressclass"},
    {"ingresses", "ingress", "ing"},
    {"ipaddresses", "ipaddress", "ip"},
    {"jobs", "job"},
    {"leases", "lease"},
    {"limitranges", "limitrange", "limits"},
    {"mutatingwebhookconfigurations", "mutatingwebhookconfiguration"},
    {"namespaces", "namespace", "ns"},
    {"networkpolicies", "networkpolicy", "netpol"},
    {"nodes", "node", "no"},
    {"persistentvolumeclaims", "persistentvolumeclaim", "pvc"},
    {"persistentvolumes", "persistentvolume", "pv"},
    {"poddisruptionbudgets", "poddisruptionbudget", "pdb"},
    {"pods", "pod", "po"},
    {"podtemplates", "podtemplate"},
    {"priorityclasses", "priorityclass", "pc"},
    {"prioritylevelconfigurations", "prioritylevelconfiguration"},
    {"replicasets", "replicaset", "rs"},
    {"replicationcontrollers", "replicationcontroller", "rc"},
    {"resourceclaims", "resourceclaim"},
    {"resourceclaimtemplates", "resourceclaimtemplate"},
    {"resourcequotas", "resourcequota", "quota"},
    {"resourceslices", "resourceslice"},
    {"rolebindings", "rolebinding"},
    {"roles", "role"},
    {"runtimeclasses", "runtimeclass"},
    {"secrets", "secret"},
    {"serviceaccounts", "serviceaccount", "sa"},
    {"servicecidrs", "servicecidr"},
    {"services", "service", "svc"},
    {"statefulsets", "statefulset", "sts"},
    {"storageclasses", "storageclass", "sc"},
    {"validatingadmissionpolicies", "validatingadmissionpolicy"},
    {"validatingadmissionpolicybindings", "validatingadmissionpolicybinding"},
    {"validatingwebhookconfigurations", "validatingwebhookconfiguration"},
    {"volumeattachments", "volumeattachment"},
    {"volumeattributesclasses", "volumeattributesclass", "vac"},
});

}  // namespace

std::optional<std::string_view> built_in_resource_named(std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (const auto& names : built_in_resources) {
    if (std::ranges::find(names, name) != names.end()) return names.front();
  }
  return std::nullopt;
}

}  // namespace crdgate
