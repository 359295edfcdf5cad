#pragma once

#include <string>
#include <vector>

#include "validation/changes/change.hpp"
#include "validation/model/schema.hpp"
#include "validation/proofs/prover.hpp"

namespace crdgate {

inline constexpr const char* update_objects_first =
    "Update the stored objects to match the new schema first, or make the change in a new version.";

/// Compares what two schemas say of a value itself; its type, members and items are left to the schema walk,
/// which also fills in where each change is. A keyword that every stored value meets is no change.
std::vector<Change> compare_keywords(const StoredValues& stored, const Schema& after, Prover& prover);

/// A schema's own value, such as a default, as short JSON.
std::string shown_in_message(const Value& value);

}  // namespace crdgate
