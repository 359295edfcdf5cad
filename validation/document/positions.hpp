#pragma once

#include "validation/document/value.hpp"

namespace crdgate {

/// Gives a value that was read from another text, and all inside it, one position in the text at hand.
inline void move_to(Value& value, Position position) {
  value.position = position;
  for (Value& item : value.items()) move_to(item, position);
  value.for_each_member([&](std::string_view /*key*/, Value& member) { move_to(member, position); });
}

}  // namespace crdgate
