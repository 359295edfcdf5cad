#pragma once

#include "validation/impact/value_pair.hpp"
#include "validation/model/finding.hpp"

namespace crdgate {

/// From least to most serious.
enum class Loss {
  /// A declared field that is null, an empty string or list, or the old schema's own default.
  nothing,
  /// An empty object that shows no sign of meaning anything. Go clients write such objects for unset structs.
  empty_object,
  /// Data under `.status`, where the old description of its field, or of one above, says it is deprecated.
  deprecated_status,
  data,
};

HarmLevel level_of(Loss loss);

/// What an object loses with the value that is pruned at this place. Every command asks here.
Loss loss_at(const ValuePair& place);

/// What an object loses if a default takes the place of its null. In a declared field that had no default, a
/// null says no more than absence does. Beside a default, it is how the user opted out of that default.
Loss loss_by_filling_null_at(const ValuePair& place);

/// In Kubernetes an empty label selector matches everything, and a missing one nothing.
bool is_label_selector(const Schema& schema);

/// Whether a label selector has gained a requirement, and so matches less than it did.
bool narrows_selector(const ValuePair& place);

/// What an object loses if another value takes the place of this one. Even an empty value or a default is
/// data then, since the object no longer says what it said.
Loss loss_by_change_at(const ValuePair& place);

}  // namespace crdgate
