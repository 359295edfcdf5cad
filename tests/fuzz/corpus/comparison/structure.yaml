type: object
x-kubernetes-preserve-unknown-fields: true
properties:
  list: {type: array, items: {type: object, properties: {name: {type: string}}}}
  map: {type: object, additionalProperties: {type: array, items: {type: integer}}}
  pod: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
type: object
properties:
  list:
    type: array
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    items: {type: object, properties: {name: {type: string, default: a}}}
  map: {type: object, properties: {a: {type: array, x-kubernetes-list-type: set, items: {type: integer}}}}
  pod: {type: object, x-kubernetes-embedded-resource: true, properties: {spec: {type: object}}}
---
list: [{}, {name: a}]
map: {a: [1, 1], b: [2]}
pod: {apiVersion: v1, kind: Pod, metadata: {labels: {a: 1}, ownerReferences: [{name: a}]}, spec: {a: 1}}
other: 1
