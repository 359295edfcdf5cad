#include "validation/document/byte_runs.hpp"

#include <string>

#include "tests/support/catch.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("a run ends at the first byte that fails, wherever in a block that lies") {
  for (std::size_t size = 0; size < 50; ++size) {
    CHECK(length_while(std::string(size, 'a'), is_printable_ascii) == size);
    for (const char stop : {'\0', '\x1f', '\x7f', '\x80', '\xff'}) {
      const std::string text =
          std::string(size, '~') + stop + std::string(size % 20, stop) + " and more after it";
      CHECK(length_while(text, is_printable_ascii) == size);
    }
  }
}

}  // namespace
}  // namespace crdgate::test
