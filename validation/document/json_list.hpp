#pragma once

#include <functional>
#include <string_view>

#include "validation/document/json.hpp"
#include "validation/document/projection.hpp"

namespace crdgate {

/// Takes the items of a list, one at a time.
struct ItemVisitor {
  std::function<void(Value)> on_item;
  /// Gets the `metadata` of an item that is past a limit, and the cause. Without it, such an item fails the
  /// list.
  std::function<void(const Value&, std::string_view)> on_past_limit;
  /// What `on_item` needs of an item. Null means all of it.
  const Projection* projection = nullptr;
};

/// Reads a Kubernetes list as it arrives, holding one item at a time: each element of `items` goes to the
/// visitor, and the rest of the list is returned. The limits apply to each item. What the projection drops is
/// skipped by its brackets and quotes, and not parsed. What a callback throws passes through.
Value parse_json_list(const ChunkSource& source, const ItemVisitor& visitor,
                      const DocumentLimits& limits = {}, const Limits& job = {});

/// Reads the events of a Kubernetes watch as they arrive, until the text ends or `wants_more` returns false.
/// `visitor_for` gets each event's `type`, and returns the visitor of that event's `object`.
void parse_json_events(const ChunkSource& source,
                       const std::function<const ItemVisitor&(std::string_view type)>& visitor_for,
                       const std::function<bool()>& wants_more, const Limits& job = {});

}  // namespace crdgate
