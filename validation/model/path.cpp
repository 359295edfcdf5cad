#include "validation/model/path.hpp"

#include <algorithm>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_key_shown = 253;
/// Every finding and violation holds a copy.
constexpr std::size_t longest_path = 4096;

void append_key(std::string& text, std::string_view name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  if (!name.empty() && name.size() <= longest_key_shown && std::ranges::all_of(name, is_plain)) {
    text.append(".").append(name);
    return;
  }
  std::string escaped;
  for (const char c : shorten(name, longest_key_shown)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
  }
  text.append("[\"").append(printable(escaped)).append("\"]");
}

}  // namespace

void Path::append_step(std::string& text, bool concrete) const {
  if (step_ == Step::Kind::items) {
    text += concrete ? "[" + std::to_string(index_) + "]" : "[*]";
  } else if (step_ == Step::Kind::other_members && !concrete) {
    text += ".*";
  } else {
    append_key(text, name_);
  }
}

bool Path::append_to(std::string& text, bool concrete, std::size_t limit) const {
  if (is_root()) return true;
  if (!parent_->append_to(text, concrete, limit)) return false;
  const std::size_t size = text.size();
  append_step(text, concrete);
  if (text.size() <= limit) return true;
  text.resize(size);
  return false;
}

std::string Path::to_text(bool concrete) const {
  std::string text = is_root() ? "." : "";
  if (!append_to(text, concrete, longest_path)) {
    // The first and the last steps say the most about where a field is.
    text.clear();
    append_to(text, concrete, longest_path / 4);
    text += "[...]";
    parent_->append_step(text, concrete);
    append_step(text, concrete);
  }
  // Thousands of findings can each hold a long path, and its spare capacity would double their memory.
  if (text.size() > longest_key_shown) text.shrink_to_fit();
  return text;
}

bool is_within(std::string_view path, std::string_view ancestor) {
  if (ancestor == ".") return true;
  if (!path.starts_with(ancestor)) return false;
  path.remove_prefix(ancestor.size());
  return path.empty() || path.front() == '.' || path.front() == '[';
}

}  // namespace crdgate
