#include "validation/rules/helm.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {

constexpr Rule helm_skips_crds{
    "helm-skips-crds",
    Category::defect,
    Severity::warning,
    "A chart's `crds/` differs from the cluster or from the chart's last release, and Helm will not apply it.",
    "An upgrade never changes, adds or deletes a CRD in `crds/`. The new operator then runs against the old CRD, "
    "which drops the fields that it does not know.",
    {.bad = R"(
type: object
properties:
  size: {type: integer}
  zone: {type: string}
)",
     .good = R"(
type: object
properties:
  size: {type: integer}
)",
     .before = R"(
type: object
properties:
  size: {type: integer}
)"},
};

constexpr Rule helm_cannot_adopt_crd{
    "helm-cannot-adopt-crd",
    Category::defect,
    Severity::warning,
    "A CRD moves from a chart's `crds/` to its `templates/`.",
    "The installed CRD belongs to no release, so `helm upgrade` fails with \"invalid ownership metadata\".",
    {.part = Example::Part::packaging,
     .bad = "# Source: app/templates/widgets.yaml",
     .good = "# Source: app/crds/widgets.yaml"},
};

constexpr Rule crd_not_in_kustomization{
    "crd-not-in-kustomization",
    Category::defect,
    Severity::warning,
    "A kustomization lists the other CRDs of a folder, and none lists this one.",
    "It is never installed. A generator writes the file, but leaves `resources` to you.",
    {.part = Example::Part::packaging,
     .bad = "resources: [gadgets.yaml]",
     .good = "resources: [gadgets.yaml, widgets.yaml]"},
};

const RuleGroup helm_rules{.title = "Helm and Kustomize",
                           .rules = {&helm_skips_crds, &helm_cannot_adopt_crd, &crd_not_in_kustomization}};

void flag_change_in_crds_folder(const Crd& crd, bool is_removed, FindingSink& sink) {
  sink.add(
      helm_skips_crds, {"", crd.source.position()},
      is_removed
          ? "the CRD leaves the chart's crds/. helm upgrade keeps it installed, but a tool that prunes, such as Argo CD, deletes it with its objects"
          : "the CRD is in the chart's crds/, so helm upgrade will not apply this change",
      is_removed ? "Say in the release notes what to do with its objects."
                 : "Say in the release notes that users must apply crds/ before they upgrade.");
}

void flag_move_into_release(const Crd& crd, FindingSink& sink) {
  sink.add(
      helm_cannot_adopt_crd, {"", crd.source.position()},
      "the CRD moves from crds/ to templates/, so helm upgrade fails with invalid ownership metadata",
      "Say in the release notes that this upgrade needs --take-ownership, and give the CRD the annotation helm.sh/resource-policy: keep.");
}

void flag_omission_from(std::string_view kustomization, const Crd& crd, FindingSink& sink) {
  sink.add(
      crd_not_in_kustomization, {"", crd.source.position()},
      fmt::format(
          "{} lists other CRDs of this folder, but no kustomization lists this one, so it is not installed",
          printable(kustomization)),
      "Add its file to resources.");
}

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
