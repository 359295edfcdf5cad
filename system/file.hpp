#pragma once

#include <cstddef>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <string_view>

namespace crdgate {

/// `what()` gives the cause, without the file's name.
class UnreadableFile : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The bytes of a file, or the rest of a stream. Both throw UnreadableFile, also past the limit.
std::string read_bytes(const std::string& path, std::size_t limit_mib);
std::string read_bytes(std::FILE* stream, std::size_t limit_mib);

/// The content of a kubeconfig, a certificate, a key or a token. Throws ClusterError, naming the file.
std::string read_small_file(const std::string& path);

/// Writes a new file in `folder` that only its owner can read, with random letters between `stem` and
/// `extension`, and returns its path. Throws std::system_error.
std::string write_private_file(const std::string& folder, std::string_view stem, std::string_view extension,
                               std::string_view content);

}  // namespace crdgate
