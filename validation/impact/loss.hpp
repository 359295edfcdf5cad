#pragma once

#include "validation/impact/value_pair.hpp"

namespace crdgate {

/// From least to most serious.
enum class Loss {
  /// A null, an empty string or list, or the old schema's own default.
  nothing,
  /// An empty object that shows no sign of meaning anything. Go clients write such objects for unset structs.
  empty_object,
  data,
};

/// What an object loses with the value that the update prunes at this place.
Loss loss_at(const ValuePair& place);

}  // namespace crdgate
