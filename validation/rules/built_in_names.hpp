#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "validation/model/release.hpp"

namespace crdgate {

/// An API group of Kubernetes itself that a CRD could name, because its name has a dot.
struct BuiltInGroup {
  bool serves_v1_in(Release release) const { return v1_since && release >= *v1_since; }

  std::string_view name;
  /// The first release that always serves its `v1`, if any does.
  std::optional<Release> v1_since;
};

std::span<const BuiltInGroup> built_in_groups();
/// Null for any other group, such as gateway.networking.k8s.io.
const BuiltInGroup* built_in_group_named(std::string_view name);

/// The plural of the built-in resource that has this plural, singular or short name, if any.
std::optional<std::string_view> built_in_resource_named(std::string_view name);

}  // namespace crdgate
