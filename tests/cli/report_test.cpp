#include "tests/cli/project.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("the text report reads like a compiler's") {
  const Project project;
  const std::string report = project.check(with(untyped(), "\n", "\r\n")).out;
  CHECK(report.starts_with("crd.yaml:21:17: error: "));
  CHECK_THAT(report, has_text(R"([type-missing]
     21 |                 storage: {}
        |                 ^~~~~~~
      in: backups.example.com v1 .spec.storage
     fix: )"));
  CHECK(report.ends_with("\n\n1 error in 1 CRD.\n"));
  CHECK_THAT(project.check(valid_crd, {"--show-info"}).out, has_text("info: "));

  const std::string many =
      with(valid_crd, "storage: {type: string}",
           "a: {}\n                " + with("b: {}\nc: {}\nd: {}\ne: {}", "\n", "\n                "));
  CHECK_THAT(project.check(many).out, has_text("2 more of type-missing"));
  CHECK_THAT(project.check(many, {"--no-fold"}).out, has_text(".spec.e"));

  const std::string one_line = project.check(to_json(parse_documents(untyped()).at(0).value)).out;
  CHECK_THAT(one_line, has_text(R"("storage":{})"));
  CHECK_THAT(one_line, has_text("1 | ..."));
}

TEST_CASE("colour is for terminals that want it") {
  const Project project;
  const std::string command = fmt::format("{} check {}", shell_word(crdgate_program()),
                                          shell_word(project.write("crd.yaml", untyped())));
  const auto is_coloured = [&](const std::optional<std::string>& no_color) {
    const Outcome outcome =
        run({"script", "-qec", command, "/dev/null"}, {.env = {{"TERM", "xterm"}, {"NO_COLOR", no_color}}});
    CHECK_THAT(outcome.out, has_text("type-missing"));
    return outcome.out.find('\x1b') != std::string::npos;
  };
  CHECK(is_coloured(std::nullopt));
  CHECK_FALSE(is_coloured("1"));
}

TEST_CASE("each format keeps a user's text as text") {
  const Project project;
  const std::string file = "a b,100%:<&>.yaml";
  project.write(file,
                with(valid_crd, "storage: {type: string}", R"("</x>]]>\"\e[2J\n::error::%0A\uFFFF": {})"));
  const auto report = [&](const char* format) {
    const Outcome outcome = project.crdgate({"check", file, "absent", "-o", format});
    CHECK(outcome.status == 2);
    CHECK(outcome.out.find('\x1b') == std::string::npos);
    CHECK(outcome.out.find("\n::error::") == std::string::npos);
    return outcome.out;
  };
  CHECK_THAT(report("text"), has_text(R"(\u001b[2J\n::error::)"));
  CHECK(parse_json(report("json"))["findings"].items()[0]["file"].text() == file);

  const std::string github = report("github");
  CHECK_THAT(github, has_text("\n::error file=a b%2C100%25%3A<&>.yaml,line=21,col=17,title="));
  CHECK_THAT(github, has_text("::error::%250A"));

  const std::string junit = report("junit");
  CHECK_THAT(junit, has_text(R"(tests="2" failures="1" errors="1")"));
  CHECK_THAT(junit, has_text(R"(classname="a b,100%:&lt;&amp;&gt;.yaml")"));
  CHECK(junit.find("</x>") == std::string::npos);
  CHECK(junit.find("\uFFFF") == std::string::npos);

  const Value sarif = parse_json(report("sarif"));
  const Value& sarif_run = sarif["runs"].items()[0];
  const Value& result = sarif_run["results"].items()[0];
  const Value& location = result["locations"].items()[0]["physicalLocation"];
  CHECK(location["artifactLocation"]["uri"].text() == "a%20b%2C100%25%3A%3C%26%3E.yaml");
  CHECK(location["region"]["startLine"].integer() == 21);
  CHECK(sarif_run["tool"]["driver"]["rules"].items()[result["ruleIndex"].integer()]["id"] ==
        result["ruleId"]);
  CHECK(sarif_run["invocations"].items()[0]["executionSuccessful"] == Value(false));
}

TEST_CASE("an excerpt marks the right key at any column of a long line") {
  const Project project;
  std::string samples;
  for (int i = 0; i < 70; ++i) {
    samples += fmt::format(
        R"({{"apiVersion":"example.com/v1","kind":"Backup","metadata":{{"name":"b"}},"spec":{{"é{}":1}}}})",
        i);
  }
  project.write("crd.yaml", valid_crd);
  project.write("a.json", samples);
  project.write("b.json", " " + samples);
  const std::string report = project.crdgate({"check", "."}).out;
  const auto lines = split(report, '\n');
  int excerpts = 0;
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const auto caret = lines[i].find("^~");
    if (caret == std::string_view::npos) continue;
    std::string_view marked = lines[i - 1];
    for (std::size_t column = 0; column < caret; ++column) take_code_point(marked);
    CHECK(marked.starts_with(fmt::format(R"("é{}")", excerpts++ % 70)));
  }
  CHECK(excerpts == 140);
}

TEST_CASE("the streamed JSON report is what the JSON library would print") {
  const Project project;
  std::string fields;
  for (int i = 0; i < 300; ++i) fields += fmt::format(R"("é\"\\\t{}": {{}}, )", i);
  const std::string crd = with(valid_crd, "{type: string}", "{type: object, properties: {" + fields + "}}");
  const std::string report = project.check(crd, {"absent", "-o", "json"}).out;
  REQUIRE(report.size() > 100'000);
  const bool is_identical = report == to_pretty_json(parse_json(report)) + "\n";
  CHECK(is_identical);
}

TEST_CASE("an annotation shows no control character of a file's name") {
  const Project project;
  project.write("a\x1b[31m.yaml", untyped());
  CHECK_THAT(project.crdgate({"check", ".", "-o", "github"}).out,
             has_text("::error file=") && !has_text("\x1b"));
}

}  // namespace
}  // namespace crdgate::test
