#include "validation/model/keyword.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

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

/// For each byte, how many names start with a lower one.
constexpr auto names_before = [] {
  std::array<std::uint8_t, 257> counts{};
  for (const std::string_view name : names) {
    for (std::size_t byte = static_cast<unsigned char>(name.front()) + 1; byte < counts.size(); ++byte)
      ++counts.at(byte);
  }
  return counts;
}();

}  // namespace

std::string_view name_of(Keyword keyword) {
  return names.at(static_cast<std::size_t>(keyword));
}

std::optional<Keyword> keyword_named(std::string_view name) {
  if (name.empty()) return std::nullopt;
  const std::size_t initial = static_cast<unsigned char>(name.front());
  for (std::size_t i = names_before[initial]; i < names_before[initial + 1]; ++i) {
    if (names[i] == name) return static_cast<Keyword>(i);
  }
  return std::nullopt;
}

std::span<const std::string_view> keyword_names() {
  return names;
}

}  // namespace crdgate
