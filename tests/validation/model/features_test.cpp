#include <map>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/support/golden.hpp"
#include "validation/model/release.hpp"

namespace crdgate::test {
namespace {

TEST_CASE("the manual lists what each release brought", "[golden]") {
  std::multimap<Release, std::string_view> rows;
  for (int i = 0; !facts_of(static_cast<Feature>(i)).description.empty(); ++i) {
    const auto feature = static_cast<Feature>(i);
    rows.emplace(Release::first_with(feature), facts_of(feature).description);
  }
  REQUIRE_FALSE(rows.empty());
  CHECK(rows.begin()->first > oldest_release);
  CHECK(rows.rbegin()->first <= newest_release);

  std::string page = R"(# Differences between Kubernetes releases

<!-- Generated: make golden -->

crdgate judges a CRD and its objects as the API server of one release does: the cluster's, or that of `--kube-version`. These are
the differences that it knows. CEL's [functions](cel.md#releases) and their costs differ too.
The README's [limits](../README.md#limits) say which were tried on real servers.

| From | Difference |
|---|---|
)";
  for (const auto& [release, description] : rows)
    page += fmt::format("| {} | {} |\n", release.str(), description);
  check_golden("docs/releases.md", page);
}

}  // namespace
}  // namespace crdgate::test
