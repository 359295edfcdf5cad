#pragma once

#include <optional>
#include <string>

#include "validation/document/value.hpp"

namespace crdgate {

/// A custom resource that the old CRD stores whole, and that one change harms.
struct ExampleObject {
  enum class Effect { pruned, refused, frozen, edit_refused };

  Effect effect;
  Value object;
  /// For `edit_refused`: what the old CRD lets the object become, and the new one does not.
  std::optional<Value> update;

  /// The part that matters, as Path::str() writes it, and the value there before and after the edit.
  std::string path;
  Value part;
  Value updated_part;
};

}  // namespace crdgate
