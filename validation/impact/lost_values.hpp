#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validation/impact/loss.hpp"

namespace crdgate {

/// A value that an object had, and no longer has.
struct LostValue {
  /// Where it was, as Path::str() writes it.
  std::string path;
  /// Never `nothing`.
  Loss loss;
  /// Whether another value has taken its place.
  bool is_changed;
  /// The same place as Path::field() writes it, with no key or index from the object.
  std::string field;
};

/// Whether clients write this member of a resource's `metadata`: labels, annotations, finalizers and owners.
bool is_client_metadata(std::string_view key);

/// The values of the resource `before` that are missing or different in `after`, where both are at the
/// version that has `schema`. What `after` adds is no loss, except in a label selector, and in a list that is
/// neither a map nor a set: each of those is one value. The items of a list-map are paired by their keys. Of
/// the resource's own metadata, only labels, annotations, finalizers and owner references are compared.
/// `schema` may be null.
std::vector<LostValue> lost_values(const Value& before, const Value& after, const Schema* schema);

}  // namespace crdgate
