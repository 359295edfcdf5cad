#pragma once

#include <string>
#include <string_view>

/// Users' text for GitHub's Markdown, in which it can become neither markup, nor a link, nor a mention.
namespace crdgate::markdown {

std::string text(std::string_view plain);
std::string code(std::string_view plain);
/// A fenced block.
std::string block(std::string_view lines, std::string_view language = {});

}  // namespace crdgate::markdown
