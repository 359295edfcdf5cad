#include "tests/support/golden.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/support/process.hpp"

namespace crdgate::test {
namespace {

Outcome run_on_inputs(Command arguments) {
  arguments.insert(arguments.begin(), crdgate_program());
  return run(arguments, {.folder = CRDGATE_SOURCE_DIR "/tests/golden/inputs"});
}

/// Compares the command's whole transcript: both streams and the exit status.
void check_transcript(std::string_view name, const Command& arguments) {
  const Outcome outcome = run_on_inputs(arguments);
  check_golden(fmt::format("tests/golden/reports/{}.txt", name),
               fmt::format("$ crdgate {}\n{}{}{}--- exit status {}\n", fmt::join(arguments, " "), outcome.out,
                           outcome.err.empty() ? "" : "--- standard error\n", outcome.err, outcome.status));
}

TEST_CASE("check and diff print their golden reports in every format", "[golden]") {
  for (const std::string format : {"text", "json", "sarif", "junit", "github", "markdown"}) {
    check_transcript("check-" + format, {"check", "faulty.yaml", "unreadable.yaml", "-o", format});
    check_transcript("diff-" + format, {"diff", "old.yaml", "new.yaml", "--objects", "objects.yaml",
                                        "--policy", "policy.yaml", "-o", format});
  }
  for (const std::string format : {"markdown", "json"}) {
    check_transcript("release-" + format, {"diff", "release-1.yaml", "release-2.yaml", "-o", format});
  }
  check_transcript("check-advice", {"check", "new.yaml", "--show-info"});
  check_transcript("diff-without-objects", {"diff", "old.yaml", "new.yaml"});
}

TEST_CASE("test prints its golden report in every format", "[golden]") {
  for (const std::string format : {"text", "json", "junit", "github"}) {
    check_transcript("test-" + format, {"test", "suite.yaml", "--crds", "../../../examples/backups",
                                        "--coverage", "--kube-version", "1.34", "-o", format});
  }
}

TEST_CASE("rules prints its golden list, explanation and manual page", "[golden]") {
  check_transcript("rules", {"rules"});
  check_transcript("rules-one", {"rules", "field-removed"});
  check_transcript("rules-misspelt", {"rules", "field-remove"});
  check_golden("docs/rules.md", run_on_inputs({"rules", "--markdown"}).out);
}

}  // namespace
}  // namespace crdgate::test
