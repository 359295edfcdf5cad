#include "tests/support/scratch.hpp"

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <system_error>

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

namespace crdgate::test {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "crdgate-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::write(std::string_view name, std::string_view content) const {
  const std::filesystem::path file = path_ / name;
  std::filesystem::create_directories(file.parent_path());
  if (!(std::ofstream(file) << content)) throw std::system_error(errno, std::generic_category(), file);
  return file;
}

std::string content_of(const std::string& file) {
  const std::ifstream stream(file);
  if (!stream) throw std::system_error(errno, std::generic_category(), file);
  std::ostringstream content;
  content << stream.rdbuf();
  return content.str();
}

int free_port() {
  constexpr unsigned first = 12000;
  constexpr unsigned count = 20000;
  // Test programs that run side by side start far apart.
  static std::atomic<unsigned> next = static_cast<unsigned>(getpid()) * 7919U;
  for (unsigned attempt = 0; attempt < count; ++attempt) {
    const auto port = static_cast<std::uint16_t>(first + next++ % count);
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int probe = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool is_free = bind(probe, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    close(probe);
    if (is_free) return port;
  }
  throw std::runtime_error("no port is free");
}

}  // namespace crdgate::test
