#pragma once

#include <array>

#include "validation/changes/change.hpp"

/// Every kind of change. One comparison finds them all, so they are described apart from it.
namespace crdgate::changes {

// The kinds that can do harm. Each is a rule, and stands in one of the lists below.

using Part = Example::Part;

inline constexpr Rule field_removed{
    "field-removed",
    Category::upgrade,
    Severity::error,
    "A field leaves the schema.",
    "It vanishes from every object at once, and the next write of any kind erases it for good.",
    {.bad = R"(
type: object
properties:
  size: {type: integer}
)",
     .good = R"(
type: object
properties:
  size: {type: integer}
  zone: {type: string}
  tier: {type: string}
)",
     .before = R"(
type: object
properties:
  size: {type: integer}
  zone: {type: string}
)",
     .stored = "spec: {zone: north}"},
};

inline constexpr Rule field_retyped{
    "field-retyped",
    Category::upgrade,
    Severity::error,
    "A field's type changes to one that does not include the old.",
    "Stored values keep the old type, and server-side apply answers 500 for those objects. "
    "An object that should now be something else is emptied.",
    {.bad = "type: string", .good = "type: number", .before = "type: integer", .stored = "spec: 30"},
};

inline constexpr Rule field_newly_declared{
    "field-newly-declared",
    Category::upgrade,
    Severity::error,
    "A field gains a schema where any value used to be kept.",
    "What is stored there is pruned and validated by that schema from now on.",
    {.bad = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
properties:
  log: {type: object}
)",
     .good = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
properties:
  log: {x-kubernetes-preserve-unknown-fields: true}
)",
     .before = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
)",
     .stored = R"(
spec:
  log: {level: debug}
)"},
};

inline constexpr Rule preservation_ended{
    "preservation-ended",
    Category::upgrade,
    Severity::error,
    "Unknown fields are no longer preserved.",
    "All that the schema does not declare there is erased.",
    {.bad = R"(
type: object
properties:
  size: {type: integer}
)",
     .good = R"(
type: object
properties:
  size: {type: integer}
x-kubernetes-preserve-unknown-fields: true
)",
     .before = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
)",
     .stored = "spec: {zone: north}"},
};

inline constexpr Rule embedding_changed{
    "embedding-changed",
    Category::upgrade,
    Severity::error,
    "`x-kubernetes-embedded-resource` is set or cleared.",
    "Setting it demands an `apiVersion` and a `kind`, and drops unknown metadata. "
    "Clearing it prunes all three.",
    {.bad = R"(
type: object
properties:
  size: {type: integer}
)",
     .good = R"(
type: object
properties:
  size: {type: number}
x-kubernetes-embedded-resource: true
)",
     .before = R"(
type: object
properties:
  size: {type: integer}
x-kubernetes-embedded-resource: true
)",
     .stored = "spec: {apiVersion: v1, kind: Pod}"},
};

inline constexpr Rule storage_version_smaller{
    "storage-version-smaller",
    Category::upgrade,
    Severity::error,
    "Storage moves to a version that lacks a field, with no conversion webhook.",
    "Objects look whole until their next write, which prunes them to the new storage version.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    storage: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .good = R"(
versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .before = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .stored = "size: 3"},
};

inline constexpr Rule served_versions_smaller{
    "served-versions-smaller",
    Category::upgrade,
    Severity::error,
    "The version that showed a field is no longer served, and those that are lack it.",
    "No client can read the field, and any write erases it.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    served: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .good = R"(
versions:
  - name: v1
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .before = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .stored = "size: 3"},
};

inline constexpr Rule conversion_loses_data{
    "conversion-loses-data",
    Category::upgrade,
    Severity::error,
    "Storage, or kubectl, moves to another version, and the conversion webhook loses or changes a stored value on the way there and back, or refuses an object.",
    "Objects look whole until their next write, which stores what the webhook made of them. An object that it refuses can no longer be written.",
    {.part = Part::spec,
     .bad = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://localhost'}
versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://localhost'}
versions:
  - name: v1
    served: true
    storage: true
    deprecated: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    served: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .before = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://localhost'}
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    served: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .stored = "size: 3"},
};

inline constexpr Rule crd_deleted{
    "crd-deleted",
    Category::upgrade,
    Severity::error,
    "A CRD that has objects is deleted.",
    "Every object of it, in every namespace, is deleted too. "
    "`helm uninstall` and `kubectl replace --force` both do this.",
    {.part = Part::deletion, .bad = "spec: {size: 3}"},
};

inline constexpr Rule last_version_unserved{
    "last-version-unserved",
    Category::upgrade,
    Severity::error,
    "A CRD that has objects stops serving its last version.",
    "The objects can then be neither read nor deleted, and their namespaces cannot be cleaned up.",
    {.part = Part::version,
     .bad = "served: false",
     .good = R"(
served: true
deprecated: true
)",
     .before = "served: true",
     .stored = "spec: {size: 3}"},
};

inline constexpr Rule field_newly_required{
    "field-newly-required",
    Category::upgrade,
    Severity::error,
    "A field with no default becomes required.",
    "An object without it cannot be restored, and no field beside it can be edited. "
    "Before 1.30 it cannot even lose a finalizer, so its deletion hangs.",
    {.bad = R"(
type: object
required: [zone]
properties:
  zone: {type: string}
)",
     .good = R"(
type: object
required: [zone]
properties:
  zone: {type: string, default: north}
)",
     .before = R"(
type: object
properties:
  zone: {type: string}
)",
     .stored = "spec: {}"},
};

inline constexpr Rule enum_narrowed{
    "enum-narrowed",
    Category::upgrade,
    Severity::error,
    "An `enum` is added, or loses a value.",
    "An object with another value cannot be restored, and before 1.30 cannot be written at all.",
    {.bad = R"(
type: string
enum: [gold]
)",
     .good = R"(
type: string
enum: [bronze, silver, gold]
)",
     .before = R"(
type: string
enum: [gold, silver]
)",
     .stored = "spec: silver"},
};

inline constexpr Rule constraint_tightened{
    "constraint-tightened",
    Category::upgrade,
    Severity::error,
    "A bound narrows, a pattern or a format is added or changed, nulls are no longer allowed, "
    "or a map is closed.",
    "An object that breaks it cannot be restored, and before 1.30 cannot be written at all.",
    {.bad = R"(
type: integer
maximum: 5
)",
     .good = R"(
type: integer
maximum: 20
)",
     .before = R"(
type: integer
maximum: 10
)",
     .stored = "spec: 7"},
};

inline constexpr Rule combinator_changed{
    "combinator-changed",
    Category::upgrade,
    Severity::error,
    "An `allOf`, `anyOf`, `oneOf` or `not` is added or changed.",
    "Even a wider branch can refuse a value, by making two branches of a `oneOf` match.",
    {.bad = R"(
type: string
not: {enum: [root]}
)",
     .good = R"(
type: string
description: A user.
)",
     .before = "type: string",
     .stored = "spec: root"},
};

inline constexpr Rule list_items_made_unique{
    "list-items-made-unique",
    Category::upgrade,
    Severity::error,
    "A list becomes a set or a map, or a map's keys change.",
    "Server-side apply answers 500 for an object whose list has repeats.",
    {.bad = R"(
type: array
items: {type: string}
x-kubernetes-list-type: set
)",
     .good = R"(
type: array
items: {type: string}
x-kubernetes-list-type: atomic
)",
     .before = R"(
type: array
items: {type: string}
)",
     .stored = "spec: [a, a]"},
};

inline constexpr Rule scale_paths_changed{
    "scale-paths-changed",
    Category::upgrade,
    Severity::error,
    "The scale subresource is switched on, or one of its paths moves.",
    "From then on the replicas at those paths must be integers from 0 to 2^31 - 1, "
    "and the selector a string.",
    {.part = Part::scale,
     .bad = "specReplicasPath: .spec.spares",
     .good = "specReplicasPath: .spec.replicas",
     .before = "specReplicasPath: .spec.replicas",
     .stored = "spec: {spares: -1}"},
};

inline constexpr Rule default_changed{
    "default-changed",
    Category::upgrade,
    Severity::error,
    "A `default` is added, changed or removed.",
    "Defaults are filled in on every read, so objects that lack the field change without a write. "
    "That is a warning, unless `required`, a count, a combinator, "
    "a unique list or a CEL rule sees the change and refuses a stored object for it.",
    {.bad = R"(
type: object
maxProperties: 1
properties:
  a: {type: string}
  b: {type: string, default: x}
)",
     .good = R"(
type: object
maxProperties: 1
properties:
  a: {type: string}
  b: {type: string, example: x}
)",
     .before = R"(
type: object
maxProperties: 1
properties:
  a: {type: string}
  b: {type: string}
)",
     .stored = "spec: {a: x}"},
};

inline constexpr Rule cel_rule_changed{
    "cel-rule-changed",
    Category::upgrade,
    Severity::error,
    "A CEL rule is added or changed.",
    "An object that breaks it cannot be restored. "
    "It is also frozen if the rule fails with an error, uses `oldSelf` or stands on the root, "
    "and before 1.30 always: it cannot lose a finalizer, and its controller cannot write its status. "
    "A rule such as `self == oldSelf` leaves objects valid, and refuses their edits.",
    {.bad = R"(
type: integer
x-kubernetes-validations:
  - rule: self > 1
)",
     .good = R"(
type: integer
x-kubernetes-validations:
  - rule: (self>0)
    message: Must be positive.
)",
     .before = R"(
type: integer
x-kubernetes-validations:
  - rule: self > 0
)",
     .stored = "spec: 1"},
};

inline constexpr Rule cel_input_changed{
    "cel-input-changed",
    Category::upgrade,
    Severity::error,
    "The type, format or list type of a field changes, and an unchanged CEL rule reads that field.",
    "The rule sees another value than before: a double for an integer, a string for a time, "
    "or a list whose order counts. Objects that passed it can become invalid or frozen.",
    {.bad = R"(
type: array
maxItems: 2
items: {type: integer}
x-kubernetes-validations:
  - rule: 'self == [1, 2]'
)",
     .good = R"(
type: array
maxItems: 3
items: {type: integer}
x-kubernetes-list-type: set
x-kubernetes-validations:
  - rule: 'self == [1, 2]'
)",
     .before = R"(
type: array
maxItems: 2
items: {type: integer}
x-kubernetes-list-type: set
x-kubernetes-validations:
  - rule: 'self == [1, 2]'
)",
     .stored = "spec: [2, 1]"},
};

inline constexpr Rule invalid_at_other_version{
    "invalid-at-other-version",
    Category::upgrade,
    Severity::error,
    "With no conversion webhook, stored objects come to show values at a version that it refuses: a field that it now declares, or a default or a removal in the version that they are stored at.",
    "Those objects can no longer be applied or restored through that version. It is an error for the objects that are applied through it, and a warning for any other.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: string}
  - name: v2
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .good = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: string}
  - name: v2
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: string}
)",
     .before = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: string}
  - name: v2
    served: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .stored = R"(
metadata:
  name: one
  managedFields: [{manager: flux, operation: Apply, apiVersion: example.com/v2}]
size: large
)"}};

inline constexpr Rule field_no_longer_described{
    "field-no-longer-described",
    Category::upgrade,
    Severity::warning,
    "A field leaves the schema where unknown fields are kept.",
    "Nothing is lost, but the field is no longer validated, defaulted or explained.",
    {.bad = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
)",
     .good = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
properties:
  size: {type: integer}
)",
     .before = R"(
type: object
properties:
  size: {type: integer}
)"},
};

inline constexpr Rule merge_type_changed{
    "merge-type-changed",
    Category::upgrade,
    Severity::warning,
    "A list or an object becomes atomic, or an object stops being so.",
    "Field managers that each owned a part of it now conflict, "
    "and a forced apply erases the others' parts.",
    {.bad = R"(
type: array
items: {type: string}
x-kubernetes-list-type: atomic
)",
     .good = R"(
type: array
items: {type: string}
x-kubernetes-list-type: set
description: Hosts.
)",
     .before = R"(
type: array
items: {type: string}
x-kubernetes-list-type: set
)"},
};

inline constexpr Rule new_version_smaller{
    "new-version-smaller",
    Category::upgrade,
    Severity::error,
    "A version that is newly served, or newly preferred, lacks a field that stored objects hold, and there is no conversion webhook.",
    "Any write through that version erases the field, even `kubectl label`. It is an error if kubectl prefers that version, which is the newest one that is served, or if the object is applied through it. Else it is a warning.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    served: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .good = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    served: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .before = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .stored = "size: 3"},
};

inline constexpr Rule version_dropped{
    "version-dropped",
    Category::upgrade,
    Severity::error,
    "A version is removed, or no longer served.",
    "Manifests and clients that use it get a 404. "
    "Once it is removed, server-side apply also fails for an object whose `managedFields` still name it. "
    "It is an error for the objects that are applied so, and a warning otherwise.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .good = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v1beta1
    served: true
    deprecated: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .before = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v1beta1
    served: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .stored = R"(
metadata:
  name: one
  managedFields:
    - manager: helm
      operation: Apply
      apiVersion: example.com/v1beta1
)"},
};

inline constexpr Rule subresource_changed{
    "subresource-changed",
    Category::upgrade,
    Severity::warning,
    "A subresource or a selectable field is dropped, or the status subresource is switched on.",
    "Clients that use what was dropped get an error. "
    "With the status subresource on, a controller that writes status with the whole object is ignored. "
    "In an author's check, a dropped subresource is an error.",
    {.part = Part::version,
     .bad = "subresources: {}",
     .good = "subresources: {status: {}}",
     .before = "subresources: {status: {}}"},
};

inline constexpr Rule name_dropped{
    "name-dropped",
    Category::upgrade,
    Severity::warning,
    "A singular, a list kind, a short name or a category is changed or dropped.",
    "Scripts and clients that use it stop finding the objects.",
    {.part = Part::spec,
     .bad = "names: {shortNames: [wdg]}",
     .good = "names: {shortNames: [wg, wdg]}",
     .before = "names: {shortNames: [wg]}"},
};

inline constexpr Rule conversion_wiped{
    "conversion-wiped",
    Category::upgrade,
    Severity::warning,
    "An update removes the conversion webhook, or its `caBundle`.",
    "It usually comes from replacing a CRD that a controller had completed. "
    "Conversions then fail, or only change `apiVersion` and prune what the other version lacks.",
    {.part = Part::spec,
     .bad = "conversion: {strategy: None}",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://b.example'}
)",
     .before = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://a.example'}
)"},
};

inline constexpr Rule conversion_untried{
    "conversion-untried",
    Category::upgrade,
    Severity::warning,
    "Storage, or kubectl, moves through a conversion webhook that cannot be asked yet: the same update brings the webhook or the version, or there are only files.",
    "If the webhook loses a value, each object loses it on its next write.",
    {.part = Part::spec,
     .bad = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://localhost'}
versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v2
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .good = R"(
conversion:
  strategy: Webhook
  webhook:
    conversionReviewVersions: [v1]
    clientConfig: {url: 'https://localhost'}
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v2
    served: false
    schema:
      openAPIV3Schema: {type: object}
)",
     .before = R"(
versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
)"},
};

inline constexpr std::array data_rules{&field_removed,           &field_retyped,
                                       &field_newly_declared,    &preservation_ended,
                                       &embedding_changed,       &storage_version_smaller,
                                       &served_versions_smaller, &new_version_smaller,
                                       &conversion_loses_data,   &crd_deleted,
                                       &last_version_unserved};
inline constexpr std::array value_rules{
    &field_newly_required,   &enum_narrowed,           &constraint_tightened, &combinator_changed,
    &list_items_made_unique, &scale_paths_changed,     &default_changed,      &cel_rule_changed,
    &cel_input_changed,      &invalid_at_other_version};
inline constexpr std::array version_end_rules{&version_dropped};
inline constexpr std::array behaviour_rules{&field_no_longer_described, &merge_type_changed,
                                            &subresource_changed,       &name_dropped,
                                            &conversion_wiped,          &conversion_untried};

// The kinds that harm nothing, which only the change report lists.

inline constexpr HarmlessKind crd_added{"crd-added", Section::added};
inline constexpr HarmlessKind version_added{"version-added", Section::added};
inline constexpr HarmlessKind field_added{"field-added", Section::added};
inline constexpr HarmlessKind enum_values_added{"enum-values-added", Section::added};
inline constexpr HarmlessKind cel_rule_added{"cel-rule-added", Section::added};
inline constexpr HarmlessKind subresource_added{"subresource-added", Section::added};
inline constexpr HarmlessKind selectable_field_added{"selectable-field-added", Section::added};
inline constexpr HarmlessKind short_name_added{"short-name-added", Section::added};
inline constexpr HarmlessKind category_added{"category-added", Section::added};
inline constexpr HarmlessKind version_deprecated{"version-deprecated", Section::deprecated};
inline constexpr HarmlessKind field_deprecated{"field-deprecated", Section::deprecated};
inline constexpr HarmlessKind keyword_changed{"keyword-changed", Section::behaviour};
inline constexpr HarmlessKind field_made_optional{"field-made-optional", Section::behaviour};
inline constexpr HarmlessKind field_made_required{"field-made-required", Section::behaviour};
inline constexpr HarmlessKind cel_rule_replaced{"cel-rule-replaced", Section::behaviour};
inline constexpr HarmlessKind cel_rule_removed{"cel-rule-removed", Section::behaviour};
inline constexpr HarmlessKind storage_version_changed{"storage-version-changed", Section::behaviour};
inline constexpr HarmlessKind conversion_webhook_added{"conversion-webhook-added", Section::behaviour};
inline constexpr HarmlessKind setting_changed{"setting-changed", Section::behaviour};
inline constexpr HarmlessKind unused_version_changed{"unused-version-changed", Section::behaviour};
inline constexpr HarmlessKind documentation_changed{"documentation-changed", Section::documentation};
/// The API server refuses the update, so it reaches no object. A rule about the CRD itself reports that.
inline constexpr HarmlessKind identity_changed{"identity-changed", Section::breaking};

}  // namespace crdgate::changes
