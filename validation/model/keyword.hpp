#pragma once

#include <bit>
#include <bitset>
#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace crdgate {

/// Every keyword that the API server knows in a schema, in the order of their names.
enum class Keyword {
  ref,
  dialect,
  additional_items,
  additional_properties,
  all_of,
  any_of,
  default_value,
  definitions,
  dependencies,
  description,
  enumeration,
  example,
  exclusive_maximum,
  exclusive_minimum,
  external_docs,
  format,
  id,
  items,
  max_items,
  max_length,
  max_properties,
  maximum,
  min_items,
  min_length,
  min_properties,
  minimum,
  multiple_of,
  negation,
  nullable,
  one_of,
  pattern,
  pattern_properties,
  properties,
  required,
  title,
  type,
  unique_items,
  embedded_resource,
  int_or_string,
  list_map_keys,
  list_type,
  map_type,
  preserve_unknown_fields,
  validations,
};

inline constexpr std::size_t keyword_count = static_cast<std::size_t>(Keyword::validations) + 1;

using Keywords = std::bitset<keyword_count>;

template <typename Visit>
void for_each_keyword(const Keywords& keywords, Visit visit) {
  for (auto bits = keywords.to_ullong(); bits != 0; bits &= bits - 1) {
    visit(static_cast<Keyword>(std::countr_zero(bits)));
  }
}

/// As written in a schema.
std::string_view name_of(Keyword keyword);
std::optional<Keyword> keyword_named(std::string_view name);
std::span<const std::string_view> keyword_names();

}  // namespace crdgate
