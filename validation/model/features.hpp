#pragma once

#include <string_view>

namespace crdgate {

/// A difference between releases of Kubernetes, in how the API server takes a CRD or its objects. Ask for it
/// with `release.has(Feature::ratcheting)`. CEL's functions and their costs have tables of their own, in
/// validation/cel.
enum class Feature {
  root_type_under_status,
  conversion_fields_known,
  nullable,
  conversion_fields,
  structural_schemas,
  crd_v1,
  list_types,
  map_types,
  mandatory_list_keys,
  list_types_checked,
  deprecated_versions,
  crd_v1beta1_removed,
  cel_rules_known,
  cel_rules,
  strict_field_validation,
  list_types_checked_in_status,
  cel_message_expression,
  status_validated_alone,
  cel_reason_and_field_path,
  cel_stored_expressions,
  cel_nesting_by_expression,
  cel_null_takes_any_message,
  cel_bytes_in_constant_list,
  cel_optional_old_self_known,
  cel_optionals,
  cel_mixed_literals_checked_last,
  cel_cheaper_has,
  cel_enum_bounds_size,
  cel_cost_ratcheting,
  ratcheting,
  cel_optional_old_self,
  cel_string_format,
  cel_pattern_literals_checked,
  selectable_fields_known,
  short_regexp_group_names,
  short_ipv6_groups,
  selectable_fields,
  ca_bundle_checked,
  closed_objects_in_combinators,
  cel_library_type_names,
  cel_reserved_words_as_fields,
  cel_opt_map_on_any_receiver,
  cel_index_of_past_the_end,
  email_domain_literals,
  status_ratcheting,
  cel_two_variable_macros,
  cel_surrogates_refused,
  cel_null_fields_are_equal,
  cel_index_of_in_empty_text,
  cel_int_or_string_bounds_size,
  name_formats,
  unicode_class_aliases_in_some_builds,
  unicode_class_aliases,
  cel_sort_by,
  selectable_fields_ratcheting,
  number_ranges,
  documentation_in_int_or_string_refused,
  cel_name_bounds_size,
  warning_for_sets_of_objects,
};

struct FeatureFacts {
  /// The first release that has it is 1.`first_minor`.
  int first_minor = 0;
  /// For docs/releases.md, which a test generates.
  std::string_view description;
};

/// Empty facts for a value past the last feature.
constexpr FeatureFacts facts_of(Feature feature) {
  switch (feature) {
    case Feature::root_type_under_status:
      return {12, "A root schema may have `type: object` although the status subresource is on"};
    case Feature::conversion_fields_known:
      return {
          13,
          "Conversion webhooks, and a version's own schema, subresources and columns, are known but dropped"};
    case Feature::nullable: return {14, "`nullable`"};
    case Feature::conversion_fields:
      return {15, "Conversion webhooks, and a version's own schema, subresources and columns"};
    case Feature::structural_schemas:
      return {
          15,
          "Structural schemas, pruning, `x-kubernetes-preserve-unknown-fields`, `x-kubernetes-embedded-resource` and `x-kubernetes-int-or-string`"};
    case Feature::crd_v1: return {16, "`apiextensions.k8s.io/v1`"};
    case Feature::list_types: return {16, "`x-kubernetes-list-type` and `x-kubernetes-list-map-keys`"};
    case Feature::map_types: return {17, "`x-kubernetes-map-type`. The items of a set must be atomic"};
    case Feature::mandatory_list_keys:
      return {
          18,
          "The keys of a list-map must be required or defaulted, and neither keys nor items may be nullable"};
    case Feature::list_types_checked:
      return {18, "An object may not repeat an item of a set, or a key of a list-map"};
    case Feature::deprecated_versions: return {19, "A version's `deprecated` and `deprecationWarning`"};
    case Feature::crd_v1beta1_removed: return {22, "`apiextensions.k8s.io/v1beta1` is no longer served"};
    case Feature::cel_rules_known: return {23, "`x-kubernetes-validations` is known but dropped"};
    case Feature::cel_rules: return {25, "`x-kubernetes-validations`"};
    case Feature::strict_field_validation:
      return {25, "The API server refuses unknown fields when asked to. Before, kubectl did"};
    case Feature::list_types_checked_in_status:
      return {26, "A write to `/status` is checked for repeats in lists too"};
    case Feature::cel_message_expression: return {27, "A CEL rule's `messageExpression`"};
    case Feature::status_validated_alone:
      return {
          28,
          "A write to `/status` is held only to the schema of `status`. Before, the whole object was checked"};
    case Feature::cel_reason_and_field_path: return {28, "A CEL rule's `reason` and `fieldPath`"};
    case Feature::cel_stored_expressions:
      return {28, "An update may keep a CEL expression that uses most features of the next release"};
    case Feature::cel_nesting_by_expression:
      return {28, "The depth of a CEL expression no longer counts the rules of the grammar"};
    case Feature::cel_null_takes_any_message:
      return {28,
              "In CEL's type check, `null` may stand on either side of an object or another nullable type"};
    case Feature::cel_bytes_in_constant_list: return {28, "In CEL, `in` works on a constant list of bytes"};
    case Feature::cel_optional_old_self_known:
      return {29, "A CEL rule's `optionalOldSelf` is known but dropped"};
    case Feature::cel_optionals: return {29, "CEL's optional values: `.?`, `[?]`, `optMap` and `optFlatMap`"};
    case Feature::cel_mixed_literals_checked_last:
      return {
          29,
          "CEL refuses a list or a map of mixed types only after the type check, so that `format` can take one"};
    case Feature::cel_cheaper_has: return {29, "CEL's `has()` costs 1 when it runs, not 2"};
    case Feature::cel_enum_bounds_size:
      return {29, "In CEL's cost estimate, an `enum` bounds the length of a string"};
    case Feature::cel_cost_ratcheting:
      return {29, "An update may keep a CEL rule that costs too much, if its version's schema is unchanged"};
    case Feature::ratcheting:
      return {
          30,
          "Validation ratcheting: an update of an object may keep an invalid value that it does not change"};
    case Feature::cel_optional_old_self:
      return {30, "A CEL rule's `optionalOldSelf`. A default is also checked with no old value"};
    case Feature::cel_string_format: return {30, "CEL's `format`"};
    case Feature::cel_pattern_literals_checked:
      return {30, "CEL also compiles a constant first argument of the global `matches` as a pattern"};
    case Feature::selectable_fields_known: return {30, "`selectableFields` is known but dropped"};
    case Feature::short_regexp_group_names: return {30, "A pattern may name a group as `(?<name>`"};
    case Feature::short_ipv6_groups:
      return {30, "The format `ipv6` refuses a group of more than four digits"};
    case Feature::selectable_fields: return {31, "`selectableFields`"};
    case Feature::ca_bundle_checked:
      return {31, "An update may not spoil the `caBundle` of an established CRD's conversion webhook"};
    case Feature::closed_objects_in_combinators:
      return {31, "`additionalProperties: false` may stand inside a combinator"};
    case Feature::cel_library_type_names:
      return {31, "CEL knows the names of the libraries' types, such as `net.IP`"};
    case Feature::cel_reserved_words_as_fields:
      return {32, "CEL reads a field that is named as a reserved word, such as `self.namespace`"};
    case Feature::cel_opt_map_on_any_receiver:
      return {
          32,
          "CEL's `optMap` and `optFlatMap` take a receiver that holds a comprehension or a type that is not yet known"};
    case Feature::cel_index_of_past_the_end:
      return {32, "CEL's `indexOf` and `lastIndexOf` give -1, not an error, for an offset past the end"};
    case Feature::email_domain_literals: return {32, "The format `email` takes an IP address in brackets"};
    case Feature::status_ratcheting: return {33, "Validation ratcheting in a write to `/status`"};
    case Feature::cel_two_variable_macros: return {33, "CEL's macros with two variables"};
    case Feature::cel_surrogates_refused: return {33, "A CEL string may not have the escape of a surrogate"};
    case Feature::cel_null_fields_are_equal:
      return {34, "In CEL, an object with a null field is equal to itself"};
    case Feature::cel_index_of_in_empty_text:
      return {34, "CEL's `lastIndexOf` gives -1, not an error, for an empty text"};
    case Feature::cel_int_or_string_bounds_size:
      return {34, "In CEL's cost estimate, `maxLength` bounds an int-or-string"};
    case Feature::name_formats:
      return {
          34,
          "The formats `k8s-short-name` and `k8s-long-name`, in defaults. Objects are held to them one release later"};
    case Feature::unicode_class_aliases_in_some_builds:
      return {
          34,
          "In builds made with Go 1.25, a pattern may use the long name of a Unicode class, such as `\\p{Letter}`"};
    case Feature::unicode_class_aliases: return {35, "Every build takes the long names of Unicode classes"};
    case Feature::cel_sort_by: return {35, "CEL's macro `sortBy`"};
    case Feature::selectable_fields_ratcheting:
      return {35, "An update may keep more than 8 selectable fields"};
    case Feature::number_ranges:
      return {36, "A number must fit its `type` and `format`, and so must its bounds"};
    case Feature::documentation_in_int_or_string_refused:
      return {36, "A branch of an int-or-string may not have `example` or `externalDocs`"};
    case Feature::cel_name_bounds_size:
      return {37, "In CEL's cost estimate, `metadata.name` has at most 253 characters"};
    case Feature::warning_for_sets_of_objects:
      return {37, "The API server warns of a set whose items are objects or lists"};
  }
  return {};
}

}  // namespace crdgate
