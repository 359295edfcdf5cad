#include "system/file.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <memory>
#include <system_error>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "system/error.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

std::string read_bytes(const std::string& path, std::size_t limit_mib) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!stream) throw UnreadableFile(std::strerror(errno));
  return read_bytes(stream.get(), limit_mib);
}

std::string read_bytes(std::FILE* stream, std::size_t limit_mib) {
  std::string bytes;
  if (struct stat status{}; ::fstat(::fileno(stream), &status) == 0) {
    bytes.reserve(std::min(static_cast<std::size_t>(status.st_size), limit_mib << 20U));
  }
  std::array<char, std::size_t{64} << 10U> block;
  while (std::feof(stream) == 0 && std::ferror(stream) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), stream));
    if (bytes.size() > limit_mib << 20U)
      throw UnreadableFile(fmt::format("it is larger than {} MiB", limit_mib));
  }
  if (std::ferror(stream) != 0) throw UnreadableFile(std::strerror(errno));
  return bytes;
}

std::string read_small_file(const std::string& path) {
  constexpr std::size_t limit_mib = 16;
  try {
    return read_bytes(path, limit_mib);
  } catch (const UnreadableFile& error) {
    throw ClusterError(ClusterError::Kind::configuration,
                       fmt::format("cannot read {}: {}", printable(path), error.what()));
  }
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
