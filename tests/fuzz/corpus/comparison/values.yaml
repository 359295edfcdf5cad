type: object
properties:
  a: {type: integer, minimum: 1, multipleOf: 0.5}
  b: {type: string, enum: [a, b], nullable: true}
  c: {x-kubernetes-int-or-string: true}
---
type: object
required: [a]
maxProperties: 2
oneOf: [{required: [a]}, {not: {required: [b]}}]
properties:
  a: {type: number, maximum: 2, exclusiveMaximum: true, default: 1}
  b: {type: string, pattern: ^a$, format: date-time, minLength: 1}
x-kubernetes-validations: [{rule: has(self.a)}]
---
{a: 2, b: b, c: 1}
---
{b: ~}
