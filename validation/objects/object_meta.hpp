#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/objects/prune.hpp"

namespace crdgate {

std::vector<std::string_view> metadata_field_names();

/// What ObjectMeta holds under `key`, such as "a string", if `value` cannot be decoded as that.
std::optional<std::string_view> metadata_type_wanted(std::string_view key, const Value& value);

/// The error of Go's JSON decoder, if it cannot read the metadata as an ObjectMeta.
std::optional<std::string> metadata_decoding_error(const Value& metadata);

/// Removes the members that Go leaves out when it writes an ObjectMeta back, such as empty `labels`.
void discard_empty_metadata(Value& metadata);

/// Removes the keys that ObjectMeta does not have.
void discard_unknown_metadata(Value& metadata, const Path& path, const OnDrop& on_drop);

/// What reading an embedded resource leaves of its `apiVersion`, `kind` and `metadata`.
void coerce_embedded_resource(Value& resource, const Path& path, const OnDrop& on_drop);

}  // namespace crdgate
