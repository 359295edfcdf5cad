#include "cli/report/markdown_text.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate::markdown {
namespace {

std::string fence_for(std::string_view content, std::size_t shortest) {
  std::string fence(shortest, '`');
  while (content.find(fence) != std::string_view::npos) fence += '`';
  return fence;
}

}  // namespace

std::string text(std::string_view plain) {
  // GitHub finds mentions, references, addresses and emoji after it has undone the escapes. Only a character
  // in between stops it.
  constexpr std::string_view zero_width_space = "&#8203;";
  const std::string line = printable(plain);
  std::string escaped;
  for (std::size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const std::string_view so_far = std::string_view(line).substr(0, i + 1);
    const bool starts_block = i == 0 && (c == '-' || c == '+' || c == '=');
    if (starts_block || std::string_view("\\`*_[]<>#|~&$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
    const bool is_followed = i + 1 < line.size() && line[i + 1] != ' ';
    if (is_followed &&
        (c == '@' || c == '#' || c == ':' || so_far.ends_with("www") || so_far.ends_with("GH-"))) {
      escaped += zero_width_space;
    }
  }
  return escaped;
}

std::string code(std::string_view plain) {
  const std::string line = printable(plain);
  const bool needs_padding = line.empty() || line.starts_with('`') || line.ends_with('`');
  return fmt::format("{0}{1}{2}{1}{0}", fence_for(line, 1), needs_padding ? " " : "", line);
}

std::string block(std::string_view lines, std::string_view language) {
  return fmt::format("{0}{2}\n{1}\n{0}\n", fence_for(lines, 3), lines, language);
}

}  // namespace crdgate::markdown
