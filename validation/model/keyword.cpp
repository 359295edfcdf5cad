#include "validation/model/keyword.hpp"

#include <algorithm>
#include <array>

namespace crdgate {
namespace {

// clang-format off
constexpr auto names = std::to_array<std::string_view>({
    "$ref", "$schema", "additionalItems", "additionalProperties", "allOf", "anyOf", "default", "definitions",
    "dependencies", "description", "enum", "example", "exclusiveMaximum", "exclusiveMinimum", "externalDocs",
    "format", "id", "items", "maxItems", "maxLength", "maxProperties", "maximum", "minItems", "minLength",
    "minProperties", "minimum", "multipleOf", "not", "nullable", "oneOf", "pattern", "patternProperties",
    "properties", "required", "title", "type", "uniqueItems", "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string", "x-kubernetes-list-map-keys", "x-kubernetes-list-type", "x-kubernetes-map-type",
    "x-kubernetes-preserve-unknown-fields", "x-kubernetes-validations"});
// clang-format on

static_assert(names.size() == keyword_count && std::ranges::is_sorted(names));

}  // namespace

std::string_view name_of(Keyword keyword) {
  return names.at(static_cast<std::size_t>(keyword));
}

std::optional<Keyword> keyword_named(std::string_view name) {
  if (name.empty()) return std::nullopt;
  const auto initial = [](std::string_view word) { return word.front(); };
  const auto candidates = std::ranges::equal_range(names, name.front(), {}, initial);
  const auto* found = std::ranges::find(candidates, name);
  return found != candidates.end() ? std::optional(static_cast<Keyword>(found - names.begin()))
                                   : std::nullopt;
}

std::span<const std::string_view> keyword_names() {
  return names;
}

}  // namespace crdgate
