#include "validation/document/json.hpp"

#include <random>
#include <utility>

#include "tests/support/catch.hpp"
#include "validation/document/text.hpp"

namespace crdgate::test {
namespace {

ParseError error_from(std::string_view text, const DocumentLimits& limits = {}) {
  try {
    parse_json(text, limits);
  } catch (const ParseError& error) {
    return error;
  }
  throw std::logic_error("the text was read");
}

TEST_CASE("JSON keeps integers apart from reals, sorts keys, and lets the last of a key win") {
  const Value value =
      parse_json(R"({"b": 1, "a": [2.0, 9223372036854775808, null], "b": "\u003c\ud83d\ude00"})");
  CHECK(to_json(value) == R"({"a":[2.0,9.223372036854776e+18,null],"b":"<😀"})");
  CHECK(value["missing"]["deeper"].text().empty());
}

TEST_CASE("of many members with few keys, in any order, the last of each wins") {
  std::mt19937 random(1);
  for (int count = 0; count < 60; ++count) {
    std::vector<Member> written;
    Value expected = Value::object();
    for (int number = 0; number < count; ++number) {
      written.push_back({std::to_string(random() % 25), number});
      expected.set(written.back().key, number);
    }
    CHECK(Value::object(written) == expected);
  }
}

TEST_CASE("a member's position is its key's, in code points") {
  const Value value = parse_json("{\r\n  \"é\": 12, \"b\": [\n    3\n  ]\n}");
  CHECK(value["é"].position == Position{2, 3});
  CHECK(value["b"].position == Position{2, 12});
  CHECK(value["b"].items()[0].position == Position{3, 5});
}

TEST_CASE("a string reads the same wherever its plain prefix ends, and wherever its text is cut") {
  const std::string_view text = R"({"a\nb\\n":["","\n\n","x\"y\nz","tab\t\n","aé\n"],"n":1})";
  const Value whole = parse_json(text);
  CHECK(to_json(whole) == text);
  CHECK(whole["n"].position.column == count_code_points(text) - 5);
  for (std::size_t cut = 1; cut < text.size(); ++cut) {
    std::string_view rest = text;
    const ChunkSource in_pieces = [&] {
      return std::exchange(rest, rest.substr(std::min(cut, rest.size()))).substr(0, cut);
    };
    CHECK(parse_json(in_pieces) == whole);
  }
  for (const char* malformed : {"\"abc", "\"a\nb\"", "\"a\\", "\"a\xff\""}) {
    CHECK_THROWS_AS(parse_json(malformed), ParseError);
  }
}

TEST_CASE("malformed JSON is refused without quoting the input") {
  const ParseError error = error_from("{\"uid\": \"7\",\n \"password\": hunter2}");
  CHECK_THAT(error.what(), has_text("malformed JSON") && !has_text("hunter") && !has_text("password"));
  CHECK(error.position.line == 2);
  CHECK_FALSE(error.past_limit);
  CHECK((*error.partial)["uid"].text() == "7");
}

TEST_CASE("each limit admits what reaches it and names itself past that") {
  const DocumentLimits limits{.depth = 2, .values = 4, .text_bytes = 3};
  CHECK(parse_json(R"([["abc", 1]])", limits).items().size() == 1);
  CHECK_THAT(error_from("[[[]]]", limits).what(), has_text("limit of 2 levels"));
  CHECK_THAT(error_from("[1, 2, 3, 4]", limits).what(), has_text("limit of 4 values"));
  CHECK(error_from(R"({"ab": "cd"})", limits).past_limit);
}

TEST_CASE("values may follow one another") {
  CHECK(parse_json_sequence("{\"a\": 1}\n{\"a\": 2}{} \n").size() == 3);
}

}  // namespace
}  // namespace crdgate::test
