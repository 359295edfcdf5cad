// The quick reader of block YAML, against libyaml.

#include "validation/document/yaml_block_events.hpp"

#include <array>
#include <random>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "validation/document/encoding.hpp"
#include "validation/document/json.hpp"
#include "validation/document/yaml_events.hpp"

namespace crdgate::test {
namespace {

/// One line for each event, or nothing if the reader leaves the text to libyaml.
template <typename Events>
std::optional<std::string> event_trace(std::string_view text) try {
  Events events(text, 7);
  std::string trace;
  for (auto type = events.next(); type != YAML_STREAM_END_EVENT; type = events.next()) {
    trace += std::to_string(type);
    if (type == YAML_SCALAR_EVENT || type == YAML_MAPPING_START_EVENT || type == YAML_SEQUENCE_START_EVENT) {
      trace += fmt::format(" {}:{} {}", events.position().line, events.position().column, events.anchor());
    }
    if (type == YAML_SCALAR_EVENT) {
      trace += fmt::format(" {} {} {}", events.tag(), events.is_plain(), to_json(events.text()));
    }
    trace += '\n';
  }
  return trace;
} catch (const YamlBlockEvents::Unsupported&) {
  return std::nullopt;
} catch (const ParseError& error) {
  return error.what();
}

constexpr std::array generated_yaml = {
    "# head\na:\n  b: 1 # c\n  'c': x:y#z\n  \"d\":\ne: {}\nf: []\n",
    "a:\n- b\n- c: 1\n  d:\n  - -1\n  e:\n    - 'x'\n-   \"y\"\nf:",
    "- a: one\n    two\n\n    - three\n  # four\n- five\n  six\n",
    "a: 'it''s \n\n  é \\ \"x\"\n  '\nb: \"\\\" \\t\\\n  \\ c\\n \n  d\\\\\" # e\n",
    "a: |\n  one\n\n   \ttwo\n     \n  # three\n\n# four\nb: |-\n five\nc: |+\n  six\n\nd: 1\n",
    "a:\n  b: >\n    one\n    two\n\n    three\n      four\n    five\n  c:\n  - |2-\n\n      six\n  - >-\n   7\n",
};

TEST_CASE("the YAML that generators write is read without libyaml, and as libyaml reads it") {
  for (const char* text : generated_yaml) {
    CAPTURE(text);
    CHECK(event_trace<YamlBlockEvents>(text) == event_trace<YamlEvents>(text));
  }
}

TEST_CASE("any other YAML is read as libyaml reads it, or is left to libyaml") {
  constexpr std::array pieces = {" ",    "  ",     "\n",     "\n ",    "\n  ",   "\n   ", ":",  ": ", "-",
                                 "- ",   "#",      " #",     "'",      "\"",     "\\",    "\t", "\r", "|",
                                 ">",    "+",      "1",      "k: ",    "[]",     "{}",    "[",  ",",  "&a ",
                                 "*a",   "!t ",    "? ",     "%",      "...",    "---",   "é",  "x",  "/",
                                 "\x7F", "\u0085", "\u00A0", "\u2028", "\uFEFF", "\uFDD0"};
  constexpr std::uint32_t cases = 30'000;
  std::uint32_t taken = 0;
  for (std::uint32_t seed = 1; seed <= cases; ++seed) {
    std::minstd_rand random(seed);
    std::string text = generated_yaml.at(random() % generated_yaml.size());
    for (auto edits = 1 + (random() % 4); edits > 0; --edits) {
      const std::size_t at = random() % (text.size() + 1);
      const std::size_t erased = random() % 3;
      text.replace(at, erased, random() % 4 == 0 ? "" : pieces.at(random() % pieces.size()));
    }
    text = decode_text(text);
    const auto quick = event_trace<YamlBlockEvents>(text);
    if (!quick) continue;
    ++taken;
    CAPTURE(seed, text);
    REQUIRE(quick == event_trace<YamlEvents>(text));
  }
  CHECK(taken > cases / 10);
}

}  // namespace
}  // namespace crdgate::test
