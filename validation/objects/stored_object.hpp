#pragma once

#include "validation/objects/validator.hpp"

namespace crdgate {

/// The two writes that show whether an object can live under a schema. Neither result implies the other.
enum class Write {
  /// Creating it again, as from a backup, and writing its status back. If that fails, it is invalid.
  restore,
  /// An update that changes only its metadata. If that fails, it is frozen.
  metadata_update,
};

/// Runs the CEL rules for that write of a stored object that is pruned and defaulted.
void check_rules_for(Write write, const Value& object, const Version& version, Validator& validator,
                     ViolationSink& sink);

}  // namespace crdgate
