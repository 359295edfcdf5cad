#include "validation/proofs/pattern_inclusion.hpp"

#include <array>
#include <bitset>
#include <random>
#include <string>
#include <vector>

#include "tests/support/catch.hpp"

namespace crdgate::test {
namespace {

bool is_included(std::string_view narrow, std::string_view wide) {
  WorkMeter meter;
  Patterns patterns(meter);
  return pattern_includes(wide, narrow, patterns, meter);
}

std::string random_pattern(std::mt19937& random, int depth) {
  static constexpr std::array atoms{"a",    "a",   "k",   "k",      ".",     "[ak]",
                                    "[^a]", "\\w", "\\n", "(?i:k)", "(?s:.)"};
  static constexpr std::array repeats{"", "", "", "", "*", "+", "?", "{2}", "{0,2}", "{1,}", "+?"};
  std::string pattern = random() % 2 == 0 ? "^" : "";
  for (auto count = 1 + (random() % 2); count > 0; --count) {
    const bool is_group = depth > 0 && random() % 5 == 0;
    pattern += is_group ? "(" + random_pattern(random, depth - 1) + ")" : atoms.at(random() % atoms.size());
    pattern += repeats.at(random() % repeats.size());
  }
  if (random() % 2 == 0) pattern += '$';
  if (depth > 0 && random() % 5 == 0) pattern += '|' + random_pattern(random, depth - 1);
  return pattern;
}

TEST_CASE("pattern inclusion agrees with RE2 on all short strings", "[proofs]") {
  std::vector<std::string> texts{""};
  constexpr std::size_t text_count = 1 + 6 + 36 + 216 + 1296;
  for (std::size_t i = 0; texts.size() < text_count; ++i) {
    for (const char* symbol : {"a", "k", "K", "\n", "\u00E9", "\u212A"}) texts.push_back(texts[i] + symbol);
  }
  std::mt19937 random(13);
  std::vector<std::string> samples{
      "",    "^$",     "$^",      "(?i)^k$",  "^[kK]$", "^(a(?i)a|k)$", "^[[:ascii:]]*$", "(?s)^.$",
      "^.$", "^a{2}$", "^a{2,}$", "^a{1,2}$", "^a+$",   "^a*$",         "^((?i)a)k$",     "^[aA][kK]$"};
  while (samples.size() < 48) samples.push_back(random_pattern(random, 1));

  WorkMeter meter;
  Patterns patterns(meter);
  std::vector<std::bitset<text_count>> matched(samples.size());
  for (std::size_t p = 0; p < samples.size(); ++p) {
    for (std::size_t t = 0; t < text_count; ++t) matched[p][t] = patterns.matches(samples[p], texts[t]);
  }
  std::size_t proved = 0;
  std::size_t unrefuted = 0;
  for (std::size_t narrow = 0; narrow < samples.size(); ++narrow) {
    for (std::size_t wide = 0; wide < samples.size(); ++wide) {
      const bool is_refuted = (matched[narrow] & ~matched[wide]).any();
      const bool is_proved = pattern_includes(samples[wide], samples[narrow], patterns, meter);
      if (is_proved && is_refuted) FAIL(samples[wide] << " does not include " << samples[narrow]);
      proved += is_proved ? 1 : 0;
      unrefuted += is_refuted ? 0 : 1;
    }
  }
  // A few pairs differ only on longer strings, or on other characters.
  CHECK(proved > 5 * samples.size());
  CHECK(proved * 10 > unrefuted * 9);
}

TEST_CASE("pattern inclusion reads classes, escapes and braces as Go does", "[proofs]") {
  CHECK(is_included("^https?://.+$", "^(http|https|oci)://.+$"));
  CHECK(is_included(R"(^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$)", R"(\A(?P<name>[\w.\x2d]{1,253})\z)"));
  CHECK(is_included("^[]a]$", "^(a|])$"));
  CHECK(is_included("^a{,2}$", R"(^a\{,2\}$)"));
  CHECK_FALSE(is_included("^a$", "^a{01}$"));
  CHECK_FALSE(is_included("(?i)^s$", "^[sS]$"));
  CHECK_FALSE(is_included("", "^.*$"));
}

TEST_CASE("pattern inclusion is not proved for what it cannot read or afford", "[proofs]") {
  CHECK_FALSE(is_included("^[aü]$", "^a$"));
  CHECK_FALSE(is_included(R"(^[a\xfc]$)", "^a$"));
  CHECK_FALSE(is_included(R"(^[a\p{Greek}]$)", "^a$"));
  CHECK_FALSE(is_included("(?m)^a$", "^a$"));
  CHECK_FALSE(is_included("a", "a|a{2000}"));
  CHECK(is_included("a[ab]{4}$", "a[abc]{4}$"));
  CHECK_FALSE(is_included("a[ab]{40}$", "a[abc]{40}$"));
}

}  // namespace
}  // namespace crdgate::test
