#include "validation/changes/wording.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

std::string first_sentence(std::string_view description) {
  constexpr std::size_t longest_sentence = 200;
  const std::string line = on_one_line(description.substr(0, description.find("\n\n")));
  auto end = line.find(". ");
  const auto ends_abbreviation = [&] {
    return end >= 3 && (line[end - 2] == '.' || line.substr(end - 3, 3) == "etc");
  };
  while (end != std::string::npos && ends_abbreviation()) end = line.find(". ", end + 1);
  return printable(shorten(line.substr(0, end == std::string::npos ? end : end + 1), longest_sentence));
}

}  // namespace

std::string type_in_words(const Schema& schema) {
  if (schema.items) return "list of " + type_in_words(*schema.items);
  if (schema.additional_properties) return "map of " + type_in_words(*schema.additional_properties);
  return schema.type_name();
}

std::string with_first_sentence(std::string text, std::string_view description) {
  return description.empty() ? std::move(text) : fmt::format("{}. {}", text, first_sentence(description));
}

std::string change_in_words(const KeywordChange& change) {
  const auto& [name, was, is] = change;
  if (was.empty()) return fmt::format("{} {} is added", name, is);
  return is.empty() ? fmt::format("{} {} is removed", name, was)
                    : fmt::format("{} goes from {} to {}", name, was, is);
}

std::pair<std::string, std::string> contrast(const CelRule& before, const CelRule& after,
                                             std::size_t longest) {
  std::string was = on_one_line(before.rule);
  std::string is = on_one_line(after.rule);
  const auto common = static_cast<std::size_t>(std::ranges::mismatch(was, is).in1 - was.begin());
  if (std::max(was.size(), is.size()) > longest && common > longest / 2) {
    std::size_t start = common - (longest / 4);
    while (start < common && is_continuation_byte(was[start])) ++start;
    was.replace(0, start, "...");
    is.replace(0, start, "...");
  }
  return {printable(shorten(was, longest)), printable(shorten(is, longest))};
}

}  // namespace crdgate
