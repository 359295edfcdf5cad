#pragma once

#include <string>
#include <string_view>

namespace crdgate {

/// The content of a kubeconfig, a certificate, a key or a token. Throws ClusterError, naming the file.
std::string read_small_file(const std::string& path);

/// Writes a new file in `folder` that only its owner can read, with random letters between `stem` and
/// `extension`, and returns its path. Throws std::system_error.
std::string write_private_file(const std::string& folder, std::string_view stem, std::string_view extension,
                               std::string_view content);

}  // namespace crdgate
