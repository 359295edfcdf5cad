#include "validation/objects/keyword_details.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate {

std::string type_detail(const Schema& schema) {
  if (schema.int_or_string) return "must be an integer or a string";
  if (schema.type.empty()) return "must be a string, since it has a format";
  if (schema.type == "array") return "must be a list";
  const bool vowel = schema.type == "integer" || schema.type == "object";
  return fmt::format("must be {} {}", vowel ? "an" : "a",
                     printable(shorten(schema.type, shown_length::word)));
}

std::string enum_detail(const Schema& schema) {
  constexpr std::size_t shown = 8;
  std::vector<std::string> first;
  for (const Value& entry : schema.enumeration.first(std::min(shown, schema.enumeration.size()))) {
    const bool is_compound = entry.is_array() || entry.is_object();
    first.push_back(entry.is_string() ? quote(entry.text())
                    : is_compound     ? std::string(describe(entry.kind()))
                                      : to_json(entry));
  }
  return fmt::format("must be {}{}", schema.enumeration.size() == 1 ? "" : "one of ",
                     list_first(first, schema.enumeration.size()));
}

}  // namespace crdgate
