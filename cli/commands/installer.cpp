#include "cli/commands/installer.hpp"

#include <fmt/format.h>

#include "validation/rules/helm.hpp"

namespace crdgate {

// Flux and Argo CD come before Helm, which they run: a fix has to be made in them.
std::string installer_of(const Crd& crd) {
  for (const auto& [tool, kind] : {std::pair{"helm", "HelmRelease"}, {"kustomize", "Kustomization"}}) {
    const auto label = [&](const char* key) {
      return crd.label(fmt::format("{}.toolkit.fluxcd.io/{}", tool, key));
    };
    if (!label("name").empty()) return fmt::format("Flux {} {}/{}", kind, label("namespace"), label("name"));
  }
  const std::string_view tracking = crd.annotation("argocd.argoproj.io/tracking-id");
  for (const auto application :
       {tracking.substr(0, tracking.find(':')), crd.label("argocd.argoproj.io/instance")}) {
    if (!application.empty()) return fmt::format("Argo CD application {}", application);
  }
  if (const std::string release = helm_release_of(crd.metadata()); !release.empty())
    return "Helm release " + release;
  for (const Member& label : crd.metadata()["labels"].members()) {
    constexpr std::string_view olm = "operators.coreos.com/";
    if (label.key.starts_with(olm)) return "OLM operator " + label.key.substr(olm.size());
  }
  return std::string(crd.label("app.kubernetes.io/managed-by"));
}

}  // namespace crdgate
