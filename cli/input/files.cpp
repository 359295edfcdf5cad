#include "cli/input/files.hpp"

#include <fmt/format.h>

#include "system/file.hpp"
#include "validation/document/parse_error.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

std::string format_location(std::string_view file, Position position) {
  return position.line == 0 ? printable(file)
                            : fmt::format("{}:{}:{}", printable(file), position.line, position.column);
}

std::string portable_path(const std::filesystem::path& path) {
  static const std::filesystem::path working_folder = std::filesystem::current_path();
  const std::filesystem::path normal = path.lexically_normal();
  std::string text = normal.is_absolute() ? normal.lexically_relative(working_folder) : normal;
  if (text.size() > 1 && text.ends_with('/')) text.pop_back();
  return text;
}

bool is_small_file(const std::filesystem::path& path) {
  constexpr std::uintmax_t small_bytes = std::uintmax_t{64} << 10U;
  std::error_code error;
  return std::filesystem::file_size(path, error) <= small_bytes && !error;
}

std::string read_file(const std::string& path) {
  constexpr std::size_t limit_mib = 256;
  const bool is_piped = path == "-";
  try {
    return is_piped ? read_bytes(stdin, limit_mib) : read_bytes(path, limit_mib);
  } catch (const UnreadableFile& error) {
    throw FileError(is_piped ? std::string(standard_input_name) : path, {},
                    fmt::format("cannot be read: {}", error.what()));
  }
}

Policy load_policy(const std::string& path) {
  return path.empty() ? Policy() : parse_policy_file(read_file(path), path);
}

Policy parse_policy_file(const std::string& content, const std::string& path) {
  try {
    return read_policy(content);
  } catch (const ParseError& error) {
    throw FileError(path, error.position, error.what());
  }
}

}  // namespace crdgate
