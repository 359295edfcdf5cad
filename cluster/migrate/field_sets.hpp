#pragma once

#include <string_view>

#include "validation/document/value.hpp"

// `managedFields` is a list of entries. An entry's `fieldsV1` is a tree of the paths that it owns. A field's
// key is `f:NAME`. A node with no members owns its path, and a node with members does so only if `.` is among
// them.

namespace crdgate {

/// Adds the paths of one node to another.
void unite(Value& fields, const Value& more);

/// Adds an entry, or its paths to the entry that the API server would take it for.
void add_entry(Value& entries, Value entry);

bool has_entry_of(const Value& metadata, std::string_view manager);

/// The entries without those of `borrower`. Each of its paths goes to the managers that own it in `earlier`,
/// or else to those that do in `earliest`, or else to none.
Value return_fields(const Value& entries, std::string_view borrower, const Value& earlier,
                    const Value& earliest = {});

/// The paths that an applier owns in `entries`, and did not own in `earlier`. Null if there are none.
Value newly_applied_fields(const Value& entries, const Value& earlier);

/// The paths of an entry that no entry of `earlier` owns. Null if there are none.
Value newly_owned_fields(const Value& entry, const Value& earlier);

/// The entries with `others` in place of those of `manager`.
Value replace_entries(const Value& entries, std::string_view manager, const Value& others);

}  // namespace crdgate
