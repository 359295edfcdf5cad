#pragma once

#include <vector>

#include "validation/document/work_meter.hpp"
#include "validation/objects/keyword_causes.hpp"

namespace crdgate {

/// The indexes of the items of a set or a list-map that repeat an earlier one. None for any other list.
std::vector<std::size_t> repeats_in(const Value& list, const Schema& schema, WorkMeter& meter);

/// Whether any list in the value breaks its `x-kubernetes-list-type`. If an old object has one, the server
/// checks no list of the update.
bool breaks_a_list_type(const Value& value, const Schema& schema, WorkMeter& meter);

/// The server's words for one list, given its `repeats_in`.
void add_list_type_causes(const CheckedValue& list, std::span<const std::size_t> repeats, Causes& causes,
                          WorkMeter& meter);

}  // namespace crdgate
