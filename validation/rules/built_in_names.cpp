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

/// The chart's auto-grant.yaml has the same names, and a test holds both lists against a real API server.
constexpr auto dotted_groups = std::to_array<BuiltInGroup>({
    {"admissionregistration.k8s.io", Release{16}},
    {"apiextensions.k8s.io", Release{16}},
    {"apiregistration.k8s.io", Release{11}},
    {"authentication.k8s.io", Release{11}},
    {"authorization.k8s.io", Release{11}},
    {"certificates.k8s.io", Release{19}},
    {"coordination.k8s.io", Release{14}},
    {"discovery.k8s.io", Release{21}},
    {"events.k8s.io", Release{19}},
    {"flowcontrol.apiserver.k8s.io", Release{29}},
    {"internal.apiserver.k8s.io", std::nullopt},
    {"networking.k8s.io", Release{11}},
    {"node.k8s.io", Release{20}},
    {"rbac.authorization.k8s.io", Release{11}},
    {"resource.k8s.io", Release{34}},
    {"scheduling.k8s.io", Release{14}},
    {"storage.k8s.io", Release{11}},
    {"storagemigration.k8s.io", std::nullopt},
});

}  // namespace

std::span<const BuiltInGroup> built_in_groups() {
  return dotted_groups;
}

const BuiltInGroup* built_in_group_named(std::string_view name) {
  const auto* found = std::ranges::find(dotted_groups, name, &BuiltInGroup::name);
  return found != dotted_groups.end() ? found : nullptr;
}

std::optional<std::string_view> built_in_resource_named(std::string_view name) {
  if (name.empty()) return std::nullopt;
  for (const auto& names : built_in_resources) {
    if (std::ranges::find(names, name) != names.end()) return names.front();
  }
  return std::nullopt;
}

}  // namespace crdgate
