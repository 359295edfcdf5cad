#pragma once

#include <string_view>

namespace crdgate::test {

/// What pairs of schemas for `.spec.x` are made of. Each family has a schema (`old`, and `new` if it
/// differs), constraints to put on either side, values to store, and the keywords that must be proved at
/// least once.
inline constexpr std::string_view proof_families = R"(
- old: {type: string}
  values: ['', a, b, A, ab, abc, abcd, é, éé, "a\n", '2020-01-01', '1h']
  proves: [enum, minLength, maxLength, pattern, format, anyOf, oneOf, not]
  constraints: [{enum: [a]}, {enum: [a, abc]}, {enum: [éé]}, {enum: ['2020-01-01']}, {minLength: 1}, {minLength: 2},
    {minLength: 3}, {maxLength: 1}, {maxLength: 2}, {pattern: '^a'}, {pattern: '^[ab]{1,2}$'}, {pattern: '^[ab]{2,3}$'},
    {format: date}, {format: duration}, {not: {enum: [a]}}, {not: {pattern: '^a'}},
    {anyOf: [{enum: [a]}, {minLength: 3}]}, {anyOf: [{enum: [a]}, {minLength: 3}, {enum: [b]}]},
    {oneOf: [{enum: [a]}, {enum: [abc]}]}, {oneOf: [{enum: [a]}, {maxLength: 3}]}]
- old: {type: string, nullable: true}
  new: {type: string, nullable: true, default: a}
  values: [null, a, b]
  proves: [enum]
  constraints: [{enum: [a]}, {enum: [a, b]}, {enum: [a, null]}, {maxLength: 1}]
- old: {type: array, items: {type: string, nullable: true}}
  new: {type: array, items: {type: string}}
  values: [[null], [a]]
  proves: [items]
  constraints: [{items: {enum: [a]}}, {maxItems: 1}]
- old: {type: string, format: date}
  values: ['2020-01-01', [], [a]]
  proves: [anyOf]
  constraints: [{anyOf: [{type: string}]}, {anyOf: [{format: date}]}]
- old: {type: integer}
  values: [-3000000000, -2, -1, 0, 1, 2, 3, 4, 5, 6, 3000000000]
  proves: [enum, minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, format]
  constraints: [{minimum: 0}, {minimum: 0.5}, {minimum: 1}, {minimum: 2}, {minimum: 0, exclusiveMinimum: true},
    {minimum: 1, exclusiveMinimum: true}, {maximum: 3}, {maximum: 4}, {maximum: 4, exclusiveMaximum: true},
    {maximum: 5, exclusiveMaximum: true}, {maximum: 4.5, exclusiveMaximum: true}, {minimum: 0, maximum: 4},
    {enum: [2, 4]}, {enum: [1, 2, 4]}, {multipleOf: 2}, {multipleOf: 3}, {format: int32}, {format: date}]
- old: {type: number}
  values: [-0.5, 0, 0.25, 0.5, 1, 1.5, 2, 2.25, 2.5, 3]
  proves: [enum, minimum, maximum]
  constraints: [{minimum: 0.5}, {minimum: 1}, {minimum: 0, exclusiveMinimum: true}, {minimum: 0.25, exclusiveMinimum: true},
    {maximum: 2}, {maximum: 2.5, exclusiveMaximum: true}, {maximum: 3, exclusiveMaximum: true}, {enum: [1, 2]},
    {enum: [2.0]}, {enum: [1, 2, 3]}, {not: {enum: [1.5]}}]
- old: {x-kubernetes-int-or-string: true}
  values: [1, 65, A, AB, '2020-01-01']
  proves: [maxLength, maximum]
  constraints: [{enum: [A]}, {enum: [1, AB]}, {maximum: 10}, {maxLength: 2}, {format: date}, {not: {minimum: 60, maxLength: 0}},
    {anyOf: [{type: string}]}]
- old: {type: boolean}
  values: [true, false]
  proves: [enum]
  constraints: [{enum: [true]}, {enum: [false]}, {enum: [true, false]}, {not: {enum: [false]}}]
- old: {type: array, items: {type: string, nullable: true}}
  values: [[], [a], [null], [a, a], [ab, b, c]]
  proves: [minItems, maxItems, items]
  constraints: [{minItems: 1}, {minItems: 2}, {maxItems: 1}, {maxItems: 2}, {items: {enum: [a]}}, {items: {maxLength: 1}},
    {allOf: [{items: {enum: [a]}}]}]
- old: {type: object, properties: {a: {type: string}, b: {type: string, nullable: true}}}
  new: {type: object, properties: {a: {type: string}, b: {type: string, nullable: true}, c: {type: string}}}
  values: &objects [{}, {a: p}, {a: qq}, {b: p}, {b: null}, {a: p, b: p}, {a: qq, b: null}, {a: p, c: p}, {a: p, b: p, c: p}, text]
  proves: [required, minProperties, maxProperties, properties, anyOf, oneOf, not]
  constraints: [{required: [a]}, {required: [a, b]}, {minProperties: 1}, {minProperties: 2}, {maxProperties: 1},
    {properties: {a: {enum: [p]}}}, {properties: {b: {enum: [p]}}}, {properties: {b: {allOf: [{enum: [p]}]}}},
    {not: {required: [b]}}, {not: {properties: {a: {enum: [qq]}}}}, {not: {required: [a], properties: {a: {enum: [qq]}}}},
    {not: {required: [b], properties: {b: {maxLength: 0}}}}, {not: {anyOf: [{required: [b]}, {required: [c]}]}},
    {not: {not: {required: [a]}}},
    &any {anyOf: [{required: [a]}, {required: [b]}]}, &one {oneOf: [{required: [a]}, {required: [b]}]},
    {anyOf: [{required: [a]}, {required: [b]}, {required: [c]}]},
    &more {oneOf: [{required: [a]}, {required: [b]}, {required: [c]}]}]
- old: {type: object, properties: {a: {type: string}, b: {type: string}}}
  new: {type: object, properties: {a: {type: string}, b: {type: string}, c: {type: string, default: p}}}
  values: *objects
  proves: [oneOf, required]
  constraints: [*any, *one, *more, {maxProperties: 2}, {required: [c]}, {not: {required: [c]}},
    {allOf: [{properties: {c: {enum: [q]}}}]}, {enum: [{a: p}]}]
- old: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: string}, b: {type: string}}}
  values: *objects
  proves: [anyOf]
  constraints: [*any, *one, *more, {maxProperties: 2}, {not: {required: [c]}}]
- old: {x-kubernetes-preserve-unknown-fields: true}
  values: *objects
  proves: [anyOf]
  constraints: [*any, *one, {required: [a]}, {not: {required: [a]}}]
)";

}  // namespace crdgate::test
