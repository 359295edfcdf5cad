#include "system/file.hpp"
#include "system/sha256.hpp"
#include "system/subprocess.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/scratch.hpp"
#include "validation/document/base64.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("a program gets its input and its environment, however much it reads and prints") {
  const std::string input(std::size_t{1} << 20U, 'a');
  const ProgramOutput output = run_program({"sh", "-c", R"(tee /dev/stderr; printf "$HOME"; exit 3)"}, input,
                                           {.environment = {{"HOME", "/elsewhere"}}});
  CHECK((output.out == input + "/elsewhere"));
  CHECK((output.err == input));
  CHECK_FALSE(output.succeeded);
  CHECK(output.ending == "failed with status 3");
  CHECK(run_program({"true"}).succeeded);
  CHECK_THROWS_AS(run_program({"crdgate-no-such-program"}), ProgramNotFound);
}

TEST_CASE("a program that closes its output is still held to its deadline") {
  const ProgramOptions brief{.context = deadline_in(std::chrono::milliseconds(100))};
  CHECK(run_program({"sh", "-c", "exec sleep 60 >&-"}, "", brief).ending == "did not finish in time");
}

TEST_CASE("SHA-256 does not depend on how its input is cut") {
  Sha256 hash;
  hash.add("a");
  hash.add("bc");
  // The example of FIPS 180.
  CHECK(to_base64(hash.finish()) == "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=");
}

TEST_CASE("a private file is new each time, and only its owner can read it") {
  using std::filesystem::perms;
  const TempFolder folder;
  const std::string first = write_private_file(folder / "", "saved", ".json", "1");
  const std::string second = write_private_file(folder / "", "saved", ".json", "2");
  CHECK(read_bytes(first, 1) + read_bytes(second, 1) == "12");
  CHECK(std::filesystem::status(first).permissions() == (perms::owner_read | perms::owner_write));
  CHECK_THROWS_AS(write_private_file(folder / "absent", "saved", ".json", "3"), std::system_error);
  CHECK_THROWS_AS(read_bytes(folder / "", 1), UnreadableFile);
}

}  // namespace
}  // namespace crdgate::test
