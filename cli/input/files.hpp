#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "validation/document/value.hpp"
#include "validation/verdict/policy.hpp"

namespace crdgate {

/// What reports call the path `-`.
inline constexpr std::string_view standard_input_name = "<stdin>";

/// "file:line:column", or just the file if there is no position.
std::string format_location(std::string_view file, Position position);

/// The path from the working folder, with no `./` and no slash at its end. Empty stays empty.
std::string portable_path(const std::filesystem::path& path);

/// A file cannot be read or parsed. `what()` gives the location and the cause.
class FileError : public std::runtime_error {
 public:
  FileError(std::string in_file, Position where, std::string why)
      : std::runtime_error(format_location(in_file, where) + ": " + why),
        file(std::move(in_file)),
        position(where),
        cause(std::move(why)) {}

  std::string file;
  Position position;
  std::string cause;
};

/// Whether it is a file that takes about a millisecond to parse, and so is not worth a thread or huge pages.
bool is_small_file(const std::filesystem::path& path);

/// The bytes of a file, or of standard input for `-`. Throws FileError.
std::string read_file(const std::string& path);

/// The policy that `--policy` names, or the default one for an empty path. Throws FileError.
Policy load_policy(const std::string& path);
/// The policy in a file that has been read. Throws FileError.
Policy parse_policy_file(const std::string& content, const std::string& path);

}  // namespace crdgate
