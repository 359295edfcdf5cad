apiVersion: apiextensions.k8s.io/v1beta1
kind: CustomResourceDefinition
metadata: {name: widgets.k8s.io}
spec:
  group: k8s.io
  version: v1
  names: {plural: widgets, kind: Widget}
  additionalPrinterColumns: [{name: A, type: date, JSONPath: .metadata.creationTimestamp}]
  validation: {openAPIV3Schema: {properties: {spec: {anyOf: [{type: string}, {items: [{}]}], nullable: true}}}}
