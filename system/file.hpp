#pragma once

#include <string>

namespace crdgate {

/// The content of a kubeconfig, a certificate, a key or a token. Throws ClusterError, naming the file.
std::string read_small_file(const std::string& path);

}  // namespace crdgate
