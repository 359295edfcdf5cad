#pragma once

#include <string>

#include "validation/rules/rule_context.hpp"

namespace crdgate {

/// Rules about what Helm and Kustomize do with the file of a CRD.
extern const RuleGroup helm_rules;
extern const Rule helm_skips_crds;

/// For a CRD in a chart's `crds/` that has changed, or has left the chart.
void flag_change_in_crds_folder(const Crd& crd, bool is_removed, FindingSink& sink);
/// For a CRD that moves from `crds/` to `templates/`.
void flag_move_into_release(const Crd& crd, FindingSink& sink);
/// `kustomization` is the label of one that lists other CRDs of the same folder.
void flag_omission_from(std::string_view kustomization, const Crd& crd, FindingSink& sink);

/// `NAMESPACE/NAME` of the release that Helm has marked as an object's owner, or empty.
std::string helm_release_of(const Value& metadata);

/// Whether Helm leaves the CRD installed when its release no longer holds it.
bool is_kept_by_helm(const Crd& crd);

/// A hook is applied beside a release, and is no part of it.
bool is_helm_hook(const Crd& crd);

}  // namespace crdgate
