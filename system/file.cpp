#include "system/file.hpp"

#include <array>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include "system/error.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

std::string read_small_file(const std::string& path) {
  constexpr std::size_t limit_mib = 16;
  const auto failure = [&](std::string_view cause) {
    return ClusterError(ClusterError::Kind::configuration,
                        fmt::format("cannot read {}: {}", printable(path), cause));
  };
  std::ifstream stream(path);
  std::string content;
  for (std::array<char, 4096> piece{}; stream;) {
    stream.read(piece.data(), piece.size());
    content.append(piece.data(), stream.gcount());
    if (content.size() > limit_mib << 20U) throw failure(fmt::format("it is larger than {} MiB", limit_mib));
  }
  if (!stream.eof()) throw failure(std::strerror(errno));
  return content;
}

}  // namespace crdgate
