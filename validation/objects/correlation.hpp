#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "validation/document/value.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/path.hpp"
#include "validation/model/schema.hpp"

namespace crdgate {

// How the API server pairs the values of an update with the old ones.

/// The items of an old list. Only those of a list-map can be found, by their keys.
class OldItems {
 public:
  /// `list` may be null.
  OldItems(const Value* list, const Schema& schema, WorkMeter& meter);

  const Value* find(const Value& item) const;

 private:
  std::optional<std::string> key_of(const Value& item) const;

  const Schema& schema_;
  std::unordered_map<std::string, const Value*> items_;
};

/// A value and the one that it replaces. A walk makes one at each step, and pays only when it asks.
class Correlation {
 public:
  /// Where a walk starts. `old` may be null.
  Correlation(const Value& value, const Value* old, const Schema& schema)
      : value_(value), schema_(schema), old_(old) {}
  /// A member or an item of the parent's value. The last step of `path` leads to it.
  Correlation(Correlation& parent, const Path& path, const Value& value, const Schema& schema)
      : value_(value), schema_(schema), parent_(&parent), key_(path.name()) {}

  /// Null if there is none, as for any item of a list that is not a list-map.
  const Value* old(WorkMeter& meter);

  /// Whether ratcheting forgives a fault here: the value is unchanged, or it has no old one and the nearest
  /// value above that has one is unchanged. A member that the schema does not declare always counts as
  /// changed, unless it is inside a list with no keys.
  bool is_unchanged(WorkMeter& meter);

 private:
  const Value& value_;
  const Schema& schema_;
  Correlation* parent_ = nullptr;
  std::string_view key_;
  std::optional<const Value*> old_;
  std::unique_ptr<OldItems> old_items_;
  std::optional<bool> is_unchanged_;
};

}  // namespace crdgate
