#include "tests/apiserver/control_plane.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/wait.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("a backup folder of release 0.1.0 is restored whole by the manual's commands") {
  const std::string folder = CRDGATE_SOURCE_DIR "/tests/apiserver/fixtures/backup-0.1.0/";
  const auto restore = [&](const char* part) {
    return control_plane().kubectl({"apply", "--server-side", "--force-conflicts", "-f", folder + part}).ok();
  };
  REQUIRE(restore("crds"));
  REQUIRE(wait_until([&] { return restore("objects"); }));
  const Outcome restored = control_plane().kubectl(
      {"get", "safes.backup.example.com", "-l", "team=a", "-o", "jsonpath={.items[*].spec.storage}"});
  CHECK(restored.out == "s3-first s3-second");
}

}  // namespace
}  // namespace crdgate::test
