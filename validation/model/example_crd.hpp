#pragma once

#include <string_view>

namespace crdgate {

/// The sound CRD that each rule's `Example` changes.
inline constexpr std::string_view crd_of_examples = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {size: {type: integer}}}
)";

/// What its version gains for an example of the scale subresource.
inline constexpr std::string_view scalable_version_of_examples = R"(
subresources:
  status: {}
  scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
schema:
  openAPIV3Schema:
    properties:
      spec:
        properties:
          replicas: {type: integer, default: 1}
          spares: {type: integer}
          selector: {type: object, additionalProperties: {type: string}}
      status: {type: object, properties: {replicas: {type: integer}, selector: {type: string}}}
)";

}  // namespace crdgate
