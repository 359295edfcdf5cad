#include "cli/input/source_positions.hpp"

#include <algorithm>
#include <unordered_map>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

void copy_positions(Value& value, const Value* original, Position nearest) {
  value.position = original != nullptr ? original->position : nearest;
  const std::span<const Value> items = original != nullptr ? original->items() : std::span<const Value>();
  for (std::size_t i = 0; i < value.items().size(); ++i) {
    copy_positions(value.items()[i], i < items.size() ? &items[i] : nullptr, value.position);
  }
  value.for_each_member([&](std::string_view key, Value& member) {
    copy_positions(member, original != nullptr ? original->find(key) : nullptr, value.position);
  });
}

/// For each line of one rendered document, the line of the template that it came from.
class LineMatches {
 public:
  LineMatches(std::span<const std::string_view> output, std::uint32_t first_line,
              std::string_view template_text)
      : first_line_(first_line) {
    const auto lines = split(template_text, '\n');
    std::unordered_map<std::string_view, std::vector<std::size_t>> by_text;
    for (std::size_t i = 0; i < lines.size(); ++i) by_text[trim(lines[i])].push_back(i);
    const auto rest = output.subspan(first_line - 1);
    const std::span own(rest.begin(),
                        std::ranges::find_if(rest, [](auto line) { return line.starts_with("---"); }));

    std::size_t next = start_of_document(own, lines, by_text);
    for (const std::string_view line : own) {
      const std::vector<std::size_t>& alike = by_text[trim(line)];
      const auto found = std::ranges::lower_bound(alike, next);
      const bool is_match =
          found != alike.end() && !trim(line).empty() && (alike.size() == 1 || *found - next < most_skipped);
      const std::size_t index = is_match ? *found : std::min(next, lines.size() - 1);
      matches_.emplace_back(static_cast<std::uint32_t>(index + 1),
                            indentation_of(lines[index]) - indentation_of(line));
      if (is_match) next = index + 1;
    }
  }

  Position moved(Position position) const {
    const auto& [line, shift] =
        matches_.at(std::min<std::size_t>(position.line - first_line_, matches_.size() - 1));
    return {line, static_cast<std::uint32_t>(std::max<std::int64_t>(position.column + shift, 1))};
  }

 private:
  /// A template's actions, and the branches that they leave out, lie between two rendered lines.
  static constexpr std::size_t most_skipped = 40;

  static std::int64_t indentation_of(std::string_view line) {
    return static_cast<std::int64_t>(std::min(line.find_first_not_of(' '), line.size()));
  }

  /// A template can hold several documents. A rendered line that it has only once tells which is the source.
  static std::size_t start_of_document(
      std::span<const std::string_view> own, const std::vector<std::string_view>& lines,
      std::unordered_map<std::string_view, std::vector<std::size_t>>& by_text) {
    const auto unique = std::ranges::find_if(own, [&](auto line) { return by_text[trim(line)].size() == 1; });
    std::size_t start = unique != own.end() ? by_text[trim(*unique)].front() : 0;
    while (start > 0 && !lines[start - 1].starts_with("---")) --start;
    return start;
  }

  std::uint32_t first_line_;
  /// A line, and how far its columns shift.
  std::vector<std::pair<std::uint32_t, std::int64_t>> matches_;
};

void move_positions(Value& value, const LineMatches& matches) {
  value.position = matches.moved(value.position);
  for (Value& item : value.items()) move_positions(item, matches);
  value.for_each_member([&](std::string_view /*key*/, Value& member) { move_positions(member, matches); });
}

}  // namespace

void move_positions_to_original(Document& rendered, const Value& original) {
  copy_positions(rendered.value, &original, {});
  for (YamlWarning& warning : rendered.yaml_warnings) warning.position = original.position;
}

void move_positions_to_template(Document& rendered, std::span<const std::string_view> output,
                                std::string_view template_text) {
  const LineMatches matches(output, rendered.value.position.line, template_text);
  move_positions(rendered.value, matches);
  for (YamlWarning& warning : rendered.yaml_warnings) warning.position = matches.moved(warning.position);
}

}  // namespace crdgate
