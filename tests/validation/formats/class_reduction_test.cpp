#include <array>
#include <random>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "validation/formats/pattern.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("a long repeat of a Unicode class is run") {
  WorkMeter meter;
  Patterns patterns(meter);
  std::string text;
  for (int i = 0; i < 500; ++i) text += "é字";
  CHECK(patterns.matches(R"(^\p{L}{1,1000}$)", text));
  CHECK_FALSE(patterns.matches(R"(^\p{L}{1,1000}$)", text + "a"));
  CHECK_FALSE(patterns.matches(R"(^[\p{L}\p{N}\p{Z}]{1,512}$)", "a€"));
}

TEST_CASE("reducing a pattern's classes changes no result") {
  constexpr std::array atoms{
      R"(\p{L})",      R"(\P{Lu})", R"([\p{Greek}\d])", R"([^\p{Ll}é])", R"([à-ï\p{N}])",
      R"([\p{Han}-])", R"(\xE8)",   R"(\351)",          R"(\x{5B57})",   "."};
  constexpr std::array characters{"a", "Z", "7", "-", "é", "è", "ñ", "É", "λ", "Ω", "字", "文", "€", "٣"};
  std::minstd_rand random(7);
  WorkMeter meter;
  Patterns patterns(meter);
  int matched = 0;
  for (int round = 0; round < 25; ++round) {
    const std::string body =
        fmt::format("^(?:{}|{})+{}?$", atoms.at(random() % 6), atoms.at(random() % atoms.size()),
                    atoms.at(random() % atoms.size()));
    for (int i = 0; i < 20; ++i) {
      std::string text;
      for (auto length = 1 + random() % 3; length > 0; --length)
        text += characters.at(random() % characters.size());
      INFO(body << " " << text);
      // Only the long repeat, which can match nothing here, gets the pattern reduced.
      CHECK(patterns.matches(body + "|#{10}", text) == patterns.matches(body, text));
      matched += patterns.matches(body, text) ? 1 : 0;
    }
  }
  CHECK(matched > 100);
  CHECK(matched < 400);
}

}  // namespace
}  // namespace crdgate::test
