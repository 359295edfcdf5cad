apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com, labels: {a: b}, annotations: {crdgate.dev/allow: "type-missing:.spec.a@1"}}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, kind: Widget, shortNames: [po], categories: [all]}
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {name: a, namespace: b, path: /c}, caBundle: Cg==}}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}, scale: {specReplicasPath: .spec.a, statusReplicasPath: .status.a}}
      additionalPrinterColumns: [{name: A, type: string, jsonPath: '.spec.b[?(@.name=="a")].name'}]
      selectableFields: [{jsonPath: .spec.a}]
      schema: &schema
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [a]
              oneOf: [{required: [a]}, {not: {required: [b]}}]
              x-kubernetes-validations: [{rule: self == oldSelf, fieldPath: "['a']"}]
              properties:
                a: {type: integer, minimum: 1, maximum: 2, multipleOf: 2, enum: [1, 2], default: 2}
                b:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, properties: {name: {type: string, pattern: '^a|b$', format: uri, default: a}}}
    - {name: v2, served: false, deprecated: true, deprecationWarning: Old., schema: *schema}
