#pragma once

#include <optional>
#include <string_view>

namespace crdgate {

/// The plural of the built-in resource that kubectl takes a plural, singular or short name to mean.
std::optional<std::string_view> built_in_resource_named(std::string_view name);

}  // namespace crdgate
