#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace crdgate::test {

/// A new folder, removed with its content when this object goes.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ / name; }

  /// Writes a file, and the folders above it, and returns its path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::filesystem::path path_;
};

/// Throws if the file cannot be read.
std::string content_of(const std::string& file);

/// An unused TCP port, never the same twice. It lies below the ephemeral range, so that no outgoing
/// connection takes it first.
int free_port();

}  // namespace crdgate::test
