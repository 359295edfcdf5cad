#include "validation/document/yaml.hpp"

#include <algorithm>
#include <optional>

#include "validation/document/encoding.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml_composer.hpp"
#include "validation/document/yaml_scalar.hpp"

namespace crdgate {
namespace {

constexpr std::string_view separator = "---";

std::vector<Document> read_json(std::string_view text, const DocumentLimits& limits) {
  std::vector<YamlWarning> yaml_warnings;
  std::vector<Document> documents;
  const auto inspect = [&](std::span<const Member> written) {
    note_repeated_keys(written, {}, yaml_warnings);
  };
  for (Value& value : parse_json_sequence(text, limits, inspect)) {
    make_whole_numbers_integers(value);
    if (!value.is_null()) documents.push_back({std::move(value)});
  }
  for (YamlWarning& yaml_warning : yaml_warnings) {
    const auto next = std::ranges::upper_bound(documents, yaml_warning.position, {},
                                               [](const Document& one) { return one.value.position; });
    std::prev(next)->yaml_warnings.push_back(std::move(yaml_warning));
  }
  return documents;
}

/// kubectl cuts a file at each line that starts with `---`, whatever YAML would make of that line.
std::vector<Document> read_yaml(std::string_view text, const DocumentLimits& limits) {
  std::vector<Document> documents;
  Extent copied;
  std::size_t start = 0;
  std::uint32_t lines_before = 0;
  const auto read_up_to = [&](std::size_t end) {
    if (end <= start) return;
    Document document = compose_yaml(text.substr(start, end - start), lines_before, limits, copied);
    if (!document.value.is_null()) documents.push_back(std::move(document));
  };

  std::uint32_t line_number = 1;
  for (std::size_t at = 0; at < text.size(); ++line_number) {
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    if (line.starts_with(separator)) {
      read_up_to(at);
      const std::string_view rest = trim(line.substr(separator.size()));
      if (!rest.empty() && !rest.starts_with('#')) {
        throw ParseError("kubectl allows only a comment after ---; start a new line", {line_number, 4});
      }
      start = at + line.size() + 1;
      lines_before = line_number;
    }
    at += line.size() + 1;
  }
  read_up_to(text.size());
  return documents;
}

/// Whether the text after `{{` is a mapping with a brace too many, as in `{{}}` or `{{"a": 1}`.
bool is_doubled_brace(std::string_view inside) {
  inside = trim(inside);
  const std::size_t key_end =
      inside.starts_with('"') ? inside.find('"', 1) + 1 : inside.find_first_of(" :|}\"");
  const std::string_view after_key = inside.substr(std::min(key_end, inside.size()));
  return inside.starts_with("}}") || (after_key.starts_with(':') && !after_key.starts_with(":="));
}

/// Whether a line is no YAML even with a word in place of each template action, as prose with a colon is not.
bool is_malformed_without_actions(std::string_view line) {
  std::string rendered;
  for (auto opening = line.find("{{"); opening != std::string_view::npos; opening = line.find("{{")) {
    if (is_doubled_brace(line.substr(opening + 2))) return true;
    rendered.append(line.substr(0, opening)).append("x");
    line.remove_prefix(std::min(line.find("}}", opening), line.size() - 2) + 2);
  }
  try {
    Extent copied;
    compose_yaml(rendered.append(line), 0, {}, copied);
    return false;
  } catch (const ParseError&) {
    return true;
  }
}

/// The template action that broke the YAML: one on the line of the error, one that starts the line before it,
/// or a comment further up.
std::optional<Position> template_action(std::string_view text, Position fault) {
  const auto lines = split(text, '\n');
  int distance = 0;
  for (auto number = std::min(fault.line, static_cast<std::uint32_t>(lines.size())); number > 0; --number) {
    const std::string_view line = lines[number - 1];
    const std::string_view content = trim(line);
    const auto opening = line.find("{{");
    const bool is_on_line = distance == 0 && opening != std::string_view::npos &&
                            (content.starts_with("{{") || !is_malformed_without_actions(content));
    if (is_on_line || (distance == 1 && content.starts_with("{{")) || content.starts_with("{{/*") ||
        content.starts_with("{{- /*")) {
      return Position{number, static_cast<std::uint32_t>(count_code_points(line.substr(0, opening))) + 1};
    }
    if (line.starts_with(separator)) break;
    if (!content.empty()) ++distance;
  }
  return std::nullopt;
}

/// YAML ignores what follows a document. After a whole JSON value, kubectl reads on.
bool ignores_broken_json(std::span<const Document> documents, const ParseError& json_error) {
  return !documents.empty() &&
         std::ranges::any_of(documents.front().yaml_warnings, [&](const YamlWarning& warning) {
           return warning.kind == YamlWarning::Kind::ignored_text && warning.position <= json_error.position;
         });
}

}  // namespace

std::vector<Document> parse_documents(std::string_view text, const DocumentLimits& limits) {
  const std::string decoded = decode_text(text);
  // What starts like JSON and is not may still be YAML in flow style.
  std::optional<ParseError> json_error;
  if (trim(decoded).starts_with('{')) {
    try {
      return read_json(decoded, limits);
    } catch (const ParseError& error) {
      if (error.past_limit) throw;
      json_error = error;
    }
  }
  std::vector<Document> documents;
  try {
    documents = read_yaml(decoded, limits);
  } catch (const ParseError& error) {
    if (error.past_limit) throw;
    if (const auto action = template_action(decoded, error.position)) {
      ParseError unrendered(
          "this looks like a Helm template, which is not YAML until `helm template` has rendered it",
          *action);
      unrendered.is_template = true;
      throw std::move(unrendered);
    }
    if (json_error && json_error->position.line >= error.position.line) throw ParseError(*json_error);
    throw;
  }
  if (json_error && ignores_broken_json(documents, *json_error)) throw ParseError(*json_error);
  return documents;
}

}  // namespace crdgate
