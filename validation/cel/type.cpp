#include "validation/cel/type.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <fmt/format.h>

namespace crdgate::cel {
namespace {

constexpr std::size_t kind_count = static_cast<std::size_t>(Kind::error) + 1;

constexpr std::array<std::string_view, kind_count> kind_names{
    "dyn",           "null",      "bool",    "int",    "uint",   "double",     "string",    "bytes",
    "duration",      "timestamp", "list",    "map",    "object", "optional",   "type",      "URL",
    "Quantity",      "IP",        "CIDR",    "Format", "Semver", "Authorizer", "PathCheck", "GroupCheck",
    "ResourceCheck", "Decision",  "untyped", "T",      "error"};

constexpr std::array<std::pair<std::string_view, std::string_view>, 4> name_escapes{
    {{"__", "__underscores__"}, {".", "__dot__"}, {"-", "__dash__"}, {"/", "__slash__"}}};

std::string type_text(const Type& type, int levels) {
  const std::string_view name = name_of(type.kind);
  if (type.element == nullptr || levels == 0) return std::string(name);
  const std::string key = type.key != nullptr ? type_text(*type.key, levels - 1) + ", " : "";
  return fmt::format("{}<{}{}>", name, key, type_text(*type.element, levels - 1));
}

/// The length of the `__word__` that the text starts with, or 0.
std::size_t escape_length(std::string_view text) {
  if (!text.starts_with("__")) return 0;
  const std::size_t end = text.find('_', 2);
  return end != std::string_view::npos && end > 2 && text.substr(end).starts_with("__") ? end + 2 : 0;
}

}  // namespace

std::string_view name_of(Kind kind) {
  return kind_names.at(static_cast<std::size_t>(kind));
}

std::optional<Kind> kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kind_names, name);
  if (found == kind_names.end()) return std::nullopt;
  return static_cast<Kind>(found - kind_names.begin());
}

std::string_view runtime_type_name(Kind kind) {
  switch (kind) {
    case Kind::null: return "null_type";
    case Kind::duration: return "google.protobuf.Duration";
    case Kind::timestamp: return "google.protobuf.Timestamp";
    case Kind::optional: return "optional_type";
    case Kind::url: return "kubernetes.URL";
    case Kind::quantity: return "kubernetes.Quantity";
    case Kind::ip: return "net.IP";
    case Kind::cidr: return "net.CIDR";
    case Kind::format: return "kubernetes.NamedFormat";
    case Kind::semver: return "kubernetes.Semver";
    default: return name_of(kind);
  }
}

const Field* Type::property(std::string_view name) const {
  const auto found = std::ranges::lower_bound(fields, name, {}, &Field::name);
  return found != fields.end() && found->name == name ? &*found : nullptr;
}

const Field* Type::field(std::string_view escaped_name) const {
  const auto name = unescape_name(escaped_name);
  const Field* found = name && escape_name(*name) == escaped_name ? property(*name) : nullptr;
  return found != nullptr && found->type->is_visible ? found : nullptr;
}

const Type& simple_type(Kind kind) {
  static constexpr auto types = [] {
    std::array<Type, kind_count> all;
    for (std::size_t i = 0; i < kind_count; ++i) all.at(i).kind = static_cast<Kind>(i);
    return all;
  }();
  return types.at(static_cast<std::size_t>(kind));
}

std::string to_text(const Type& type) {
  return type_text(type, 4);
}

bool is_reserved_word(std::string_view word) {
  static constexpr std::array<std::string_view, 21> words{
      "as",       "break",   "const",  "continue", "else", "false", "for",
      "function", "if",      "import", "in",       "let",  "loop",  "namespace",
      "null",     "package", "return", "true",     "var",  "void",  "while"};
  return std::ranges::binary_search(words, word);
}

std::optional<std::string> escape_name(std::string_view name) {
  if (name.empty() || std::isdigit(static_cast<unsigned char>(name.front())) != 0) return std::nullopt;
  if (is_reserved_word(name)) return fmt::format("__{}__", name);
  std::string escaped;
  while (!name.empty()) {
    const bool is_alphanumeric = std::isalnum(static_cast<unsigned char>(name.front())) != 0;
    if (is_alphanumeric || (name.front() == '_' && !name.starts_with("__"))) {
      escaped += name.front();
      name.remove_prefix(1);
      continue;
    }
    const auto* escape =
        std::ranges::find_if(name_escapes, [&](const auto& one) { return name.starts_with(one.first); });
    if (escape == name_escapes.end()) return std::nullopt;
    escaped += escape->second;
    name.remove_prefix(escape->first.size());
  }
  return escaped;
}

std::optional<std::string> unescape_name(std::string_view escaped) {
  if (escaped.find('_') == std::string_view::npos) return std::string(escaped);
  if (!escaped.empty() && escape_length(escaped) == escaped.size()) {
    const std::string_view word = escaped.substr(2, escaped.size() - 4);
    if (is_reserved_word(word)) return std::string(word);
  }
  std::string name;
  while (!escaped.empty()) {
    const std::size_t length = escape_length(escaped);
    if (length == 0) {
      name += escaped.front();
      escaped.remove_prefix(1);
      continue;
    }
    const auto* escape = std::ranges::find_if(
        name_escapes, [&](const auto& one) { return one.second == escaped.substr(0, length); });
    if (escape == name_escapes.end()) return std::nullopt;
    name += escape->first;
    escaped.remove_prefix(length);
  }
  return name;
}

}  // namespace crdgate::cel
