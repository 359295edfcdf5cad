#pragma once

#include <array>

#include "validation/model/finding.hpp"

/// The rules about changes. One comparison finds them all, so they are described apart from it.
namespace crdgate::changes {

extern const Rule field_removed;
extern const Rule field_retyped;
extern const Rule field_newly_declared;
extern const Rule preservation_ended;
extern const Rule embedding_changed;
extern const Rule storage_version_smaller;
extern const Rule served_versions_smaller;

extern const Rule field_newly_required;
extern const Rule enum_narrowed;
extern const Rule constraint_tightened;
extern const Rule combinator_changed;
extern const Rule list_items_made_unique;
extern const Rule scale_paths_changed;
extern const Rule default_changed;
extern const Rule cel_rule_changed;
extern const Rule cel_input_changed;

extern const Rule crd_deleted;
extern const Rule last_version_unserved;

extern const Rule field_no_longer_described;
extern const Rule merge_type_changed;
extern const Rule new_version_smaller;
extern const Rule version_dropped;
extern const Rule subresource_changed;
extern const Rule name_dropped;
extern const Rule conversion_wiped;

inline constexpr std::array data_rules{&field_removed,           &field_retyped,     &field_newly_declared,
                                       &preservation_ended,      &embedding_changed, &storage_version_smaller,
                                       &served_versions_smaller, &crd_deleted,       &last_version_unserved};
inline constexpr std::array value_rules{&field_newly_required, &enum_narrowed,          &constraint_tightened,
                                        &combinator_changed,   &list_items_made_unique, &scale_paths_changed,
                                        &default_changed,      &cel_rule_changed,       &cel_input_changed};
inline constexpr std::array version_end_rules{&version_dropped};
inline constexpr std::array behaviour_rules{
    &field_no_longer_described, &merge_type_changed, &new_version_smaller,
    &subresource_changed,       &name_dropped,       &conversion_wiped};

}  // namespace crdgate::changes
