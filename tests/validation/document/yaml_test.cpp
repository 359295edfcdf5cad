#include "validation/document/yaml.hpp"

#include <utility>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "validation/document/json.hpp"

namespace crdgate::test {
namespace {

using namespace std::string_literals;

std::string read(std::string_view text) {
  std::string all;
  for (const Document& document : parse_documents(text)) all += to_json(document.value);
  return all;
}

ParseError refusal(std::string_view text, const DocumentLimits& limits = {}) {
  try {
    parse_documents(text, limits);
  } catch (const ParseError& error) {
    return error;
  }
  throw std::logic_error("the text was read");
}

TEST_CASE("YAML means what it means to kubectl") {
  const std::pair<std::string, std::string> cases[] = {
      {"[y, Yes, ON, true, n, No, OFF, yEs, 'on']", R"([true,true,true,true,false,false,false,"yEs","on"])"},
      {"[010, 0644, 0o17, 08, 0x1F, 0b101, 1_000, +1, -0x10]", "[8,420,15,8,31,5,1000,1,-16]"},
      {"[1e3, .5, 5., 2.0, -9223372036854775808]", "[1000,0.5,5,2,-9223372036854775808]"},
      {"[9223372036854775808, 1e20]", "[9.223372036854776e+18,1e+20]"},
      {"- 1:30\n- 1e400\n- 1.2.3\n- _1\n- +\n- .\n- 0x", R"(["1:30","1e400","1.2.3","_1","+",".","0x"])"},
      {"a: [~, null, Null, NULL, nUll]\nb:", R"({"a":[null,null,null,null,"nUll"],"b":null})"},
      {"y: 1\non: 2\nn: 3\n010: 4\n0x10: 5", R"({"16":5,"8":4,"false":3,"true":2})"},
      {"1.50: a\n1e3: b\n0.123456789: c\n1e7: d", R"({"0.12345679":"c","1.5":"a","1000":"b","1e+07":"d"})"},
      {"a: {b: 1}\na: {c: 2}", R"({"a":{"c":2}})"},
      {"- &a {k: 1, l: 1}\n- {k: 2, <<: *a, l: 3}", R"([{"k":1,"l":1},{"k":1,"l":3}])"},
      {"<<: [{k: 1}, {k: 2, l: 2}]", R"({"k":1,"l":2})"},
      {"'<<': 1\nb: <<", R"({"<<":1,"b":"<<"})"},
      {"[&a 1, &a 2, *a, &b [&b 3], *b]", "[1,2,2,[3],3]"},
      {"- 2001-01-02\n- =\n- =~\n- !=\n- !x 1", R"(["2001-01-02","=","=~","","1"])"},
      {"[!!str 1, !!int '2', !!float 3, !!binary aGk=]", R"(["1",2,3,"hi"])"},
      {R"(["it\'s", 'a\', 'b\/c', "d\\/e"])", R"(["it's","a\\","b\\/c","d\\/e"])"},
      {"a: |\r\n  b\r\n  c\r\n", R"({"a":"b\nc\n"})"},
      {"\xEF\xBB\xBFk: \xFF", R"({"k":"�"})"},
      {"\xFF\xFEk\0:\0 \0\xE9\0"s, R"({"k":"é"})"},
      {"\xFE\xFF\0k\0:\0 \0\xE9"s, R"({"k":"é"})"},
      {"\xFE\xFF\0k\0:\0 \xD8\x3D\xDE\x00\xDE\x00"s, R"({"k":"😀�"})"},
      {"# caf\xE9\nk: 1", R"({"k":1})"},
      {"---\n# none\n--- # one\na: 1\n---\nnull\n---\r\nb: 2\n---", R"({"a":1}{"b":2})"},
      {"a: 1\n...\nb: 2\n---\nc: 3\n...\n", R"({"a":1}{"c":3})"},
      {R"({"a": 2.0, "b": "\/"} {"c": [1e2]})", R"({"a":2,"b":"/"}{"c":[100]})"},
      {"{\"a\": 1}\n---\n{b: 2}", R"({"a":1}{"b":2})"},
      {"a: '{{ .Name }}'\nb: |\n  {{ range . }}", R"({"a":"{{ .Name }}","b":"{{ range . }}"})"},
      {"", ""},
  };
  for (const auto& [text, json] : cases) {
    CAPTURE(text);
    CHECK(read(text) == json);
  }
}

TEST_CASE("what kubectl refuses is an error that gives the line and the cause") {
  const std::tuple<std::string, std::uint32_t, std::string> cases[] = {
      {"a:\n\tb: 1", 2, "tab"},
      {"a: 1\nb: \x01", 2, "U+0001"},
      {"a\0:\0"s, 1, "NUL byte"},
      {R"(a: "\d")", 1, "unknown escape"},
      {R"(a: "\/")", 1, R"(\/)"},
      {"a: 1\n---\nb: .inf", 3, "infinity"},
      {"~: 1", 1, "null key"},
      {"[a]: 1", 1, "list or an object"},
      {"<<: 1", 1, "merges objects"},
      {"a: &x 1\n---\nb: *x", 3, "no anchor"},
      {"a: &x [*x]", 1, "its own anchor"},
      {"a: !!int b", 1, "!!int"},
      {"a: 1\n--- b", 2, "only a comment"},
      {"%YAML 1.1\n---\na: 1", 1, "directive"},
      {"a: 1\n---\nb:\n  c: 1\n d: 2", 5, "starts on line 3"},
      {"{\n\"a\": 1\n\"b\": 2}", 3, "malformed JSON"},
      {"{\"a\": 1}\n{\"b\": 2}\n{\"c\": ", 3, "malformed JSON"},
      {"{{- if .Values.crds }}\na: 1\n{{- end }}", 1, "Helm template"},
      {"a: 1\nb: {{ .Values.b }}", 2, "Helm template"},
      {"a:\n  b: 1\n  {{- toYaml . | nindent 2 }}\nc: 1", 3, "Helm template"},
      {"a: 1\nb: \"{{ include \"x\" . }}\"", 2, "Helm template"},
      {"{{/*\nLicence: MIT: yes\n*/}}\na: 1", 1, "Helm template"},
      {"a: 1\nb: x-{{ printf \"a: %s\" .b }}", 2, "Helm template"},
      {"a: 1\nb: Such as {{ .Name }}. Default: none", 2, "malformed YAML"},
      {"a: 1\nb: {{}}", 2, "list or an object"},
      {"a: 1\nb: {{\"c\": 1}}", 2, "list or an object"},
      {"a: 1\nb: {{\"c\":1}}", 2, "list or an object"},
      {"a: 1\nb: {{c: 1}", 2, "list or an object"},
      {"a: 1\nb: {{ c|default:1 }}", 2, "Helm template"},
      {"a: 1\nb: {{ \"c: d\" | quote }}", 2, "Helm template"},
      {"a: 1\nb: {{$c:=1}}", 2, "Helm template"},
      {"a: '{{ fine }}'\nb: [", 3, "malformed YAML"},
  };
  for (const auto& [text, line, cause] : cases) {
    CAPTURE(text);
    const ParseError error = refusal(text);
    CHECK(error.position.line == line);
    CHECK_THAT(error.what(), has_text(cause));
  }
}

TEST_CASE("a YAML member's position is its key's, counted from the start of the file") {
  const auto documents = parse_documents("a: 1\r\n---\r\né: {b: 2}\r\nc:\r\n  - 3\r\n");
  const Value& second = documents.at(1).value;
  CHECK(second.position == Position{3, 1});
  CHECK(second["é"]["b"].position == Position{3, 5});
  CHECK(second["c"].position == Position{4, 1});
  CHECK(second["c"].items()[0].position == Position{5, 5});
}

TEST_CASE("a file's mode is meant to be octal") {
  const Document volume = parse_documents("{defaultMode: 0444, items: [{mode: 0600}]}").at(0);
  CHECK(volume.value["defaultMode"].integer() == 292);
  CHECK(volume.yaml_warnings.empty());
  CHECK(parse_documents("model: 0444").at(0).yaml_warnings.size() == 1);
}

TEST_CASE("what an author is unlikely to have meant gets a warning") {
  using enum YamlWarning::Kind;
  const std::tuple<std::string, YamlWarning::Kind, Position, std::string> cases[] = {
      {"enum: [a, on]", boolean_word, {1, 11}, "on as true"},
      {"x: 1\nn: 2", boolean_word, {2, 1}, "n as false"},
      {"a: 1\nb: 2\na: 3", repeated_key, {3, 1}, "on line 1"},
      {"{\"x\": 1}\n{\"a\": 1, \"a\": 2}", repeated_key, {2, 10}, "on line 2"},
      {"k: 2\n<<: {k: 1}", repeated_key, {1, 1}, "overwrite"},
      {"a: 010", changed_number, {1, 4}, "010 as 8"},
      {"a: [1.10]", changed_number, {1, 5}, "1.10 as 1.1"},
      {"a: 1\n...\nb: 2", ignored_text, {3, 1}, "ignores"},
      {"  a: 1\nb: 2", ignored_text, {2, 1}, "ignores"},
      {"- !=\n", ignored_text, {1, 3}, "tag"},
  };
  for (const auto& [text, kind, position, message] : cases) {
    CAPTURE(text);
    const auto yaml_warnings = parse_documents(text).back().yaml_warnings;
    REQUIRE(yaml_warnings.size() == 1);
    CHECK(yaml_warnings[0].kind == kind);
    CHECK(yaml_warnings[0].position == position);
    CHECK_THAT(yaml_warnings[0].message, has_text(message));
  }
  const auto plain =
      parse_documents("<<: {k: 1}\nk: 2\nb: [true, 'no', 0, 0.10, 0x1F, 2.0]\n200: x\n...\n# end");
  CHECK_THAT(parse_documents("a: b\na: b").at(0).yaml_warnings.at(0).message, has_text("kustomize refuses"));
  CHECK(plain.at(0).yaml_warnings.empty());
}

TEST_CASE("aliases and nesting stop at their limits") {
  std::string laughs = "l0: &l0 [ha]\n";
  for (int i = 1; i < 40; ++i) laughs += fmt::format("l{0}: &l{0} [*l{1}, *l{1}]\n", i, i - 1);
  CHECK_THAT(refusal(laughs, {.values = 1U << 30U}).what(), has_text("aliases expand past"));
  CHECK(refusal(std::string(100'000, '[')).past_limit);
  CHECK_THAT(refusal("- &a [[1]]\n- [*a]", {.depth = 3}).what(), has_text("3 levels"));
  CHECK(parse_documents("- &a [[1]]\n- *a", {.depth = 3}).size() == 1);
  CHECK_THAT(refusal("[1, 2, 3]", {.values = 3}).what(), has_text("3 values"));
}

TEST_CASE("inside brackets, a colon may end a word and a question mark may not be in one") {
  CHECK(read("a: [http:, b:]\nc: {d: e:}\nf: 'g:,' # h:]") ==
        R"({"a":["http:","b:"],"c":{"d":"e:"},"f":"g:,"})");
  CHECK(read("a: b?\nc: ['d?']") == R"({"a":"b?","c":["d?"]})");
  CHECK_THAT(refusal("a: {b: [c?d]}").what(), has_text("quote the value"));
}

TEST_CASE("what is left by pasting from a page is named") {
  CHECK_THAT(refusal("```yaml\na: b\n```\n").what(), has_text("Markdown code fence"));
  CHECK_THAT(refusal("a: b\nc:\u00A0d\ne: f\n").what(), has_text("non-breaking space"));
  CHECK_THAT(refusal("a:\u00A0\n  b: c\n").what(), has_text("non-breaking space"));
  CHECK_THAT(parse_documents("a:\n  b:\u00A0c\n").at(0).yaml_warnings.at(0).message,
             has_text("non-breaking space"));
  CHECK(parse_documents("a: |\n  ```\n  b:\u00A0c\nd: 1\u00A0km\n").at(0).yaml_warnings.empty());
}

}  // namespace
}  // namespace crdgate::test
