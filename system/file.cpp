#include "system/file.hpp"

#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <system_error>

#include <fmt/format.h>
#include <unistd.h>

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

std::string write_private_file(const std::string& folder, std::string_view stem, std::string_view extension,
                               std::string_view content) {
  std::string path = fmt::format("{}/{}-XXXXXX{}", folder, stem, extension);
  const int descriptor = ::mkstemps(path.data(), static_cast<int>(extension.size()));
  const bool is_written =
      descriptor >= 0 && ::close(descriptor) == 0 && (std::ofstream(path) << content).flush();
  if (!is_written) throw std::system_error(errno, std::generic_category(), "cannot write " + printable(path));
  return path;
}

}  // namespace crdgate
