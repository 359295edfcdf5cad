#include "validation/rules/helm.hpp"

#include <fmt/format.h>

namespace crdgate {

std::string helm_release_of(const Value& metadata) {
  const std::string_view name = metadata["annotations"]["meta.helm.sh/release-name"].text();
  if (name.empty()) return "";
  return fmt::format("{}/{}", metadata["annotations"]["meta.helm.sh/release-namespace"].text(), name);
}

bool is_kept_by_helm(const Crd& crd) {
  return crd.annotation("helm.sh/resource-policy") == "keep";
}

bool is_helm_hook(const Crd& crd) {
  return !crd.annotation("helm.sh/hook").empty();
}

}  // namespace crdgate
