#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/validation/updates.hpp"

namespace crdgate::test {
namespace {

using Part = Example::Part;

std::string version(std::string_view name, std::string_view flags, bool has_size) {
  return fmt::format(
      "{{name: {}, {}, schema: {{openAPIV3Schema: {{type: object, properties: {{id: {{type: "
      "string}}{}}}}}}}}}",
      name, flags, has_size ? ", size: {type: integer}" : "");
}

constexpr std::string_view both = "served: true, storage: true";
constexpr std::string_view served = "served: true";
constexpr std::string_view unserved = "served: false";

struct VersionedScenario : Scenario {
  VersionedScenario(const Lines& before, const Lines& after, std::string_view stored_versions,
                    std::string_view conversion = "{strategy: None}") {
    const auto crd = [&](const Lines& versions) {
      return fmt::format("spec: {{conversion: {}, versions: [{}]}}", conversion, fmt::join(versions, ", "));
    };
    update(Part::crd, fmt::format("{{{}, status: {{storedVersions: {}}}}}", crd(before), stored_versions),
           crd(after));
    store.add("{size: 3}");
  }
};

TEST_CASE("what a write through another version would erase is a warning that names the objects") {
  const Lines smaller{version("v1", both, true), version("v2", served, false)};
  VersionedScenario shrunk({version("v1", both, true), version("v2", served, true)}, smaller, "[v1]");
  CHECK(upgrade_findings(shrunk) == "warning field-removed .size at .size");
  CHECK(shrunk.store.scans == Lines{"v1"});

  VersionedScenario added({version("v1", both, true)}, smaller, "[v1]");
  CHECK(upgrade_findings(added) == "warning new-version-smaller .size at .size");
  added.store.objects.front().erase("size");
  CHECK(upgrade_findings(added).empty());
  added.store.objects_reading = {ListStatus::Outcome::failed, "a cause", "A fix."};
  CHECK(upgrade_findings(added) == "warning new-version-smaller .size");
}

TEST_CASE("a former storage version may still hold objects, served or not") {
  const Lines before{version("v1", both, true), version("v0", unserved, true)};
  const Lines after{version("v1", both, true), version("v0", unserved, false)};
  VersionedScenario unmigrated(before, after, "[v0, v1]");
  CHECK(upgrade_findings(unmigrated) == "error field-removed .size at .size");
  CHECK_THAT(unmigrated.verdict().findings.front().fix, has_text("crdgate migrate"));
  VersionedScenario migrated(before, after, "[v1]");
  CHECK(upgrade_findings(migrated).empty());
}

TEST_CASE("what only a former storage version shows is read at that version") {
  const Lines before{version("v1", served, true), version("v2", both, false)};
  VersionedScenario shrunk(before, {version("v1", served, false), version("v2", both, false)}, "[v1, v2]");
  CHECK(upgrade_findings(shrunk) == "error field-removed .size at .size");
  CHECK(shrunk.store.scans == Lines{"v1"});
  VersionedScenario hidden(before, {version("v1", unserved, true), version("v2", both, false)}, "[v1, v2]");
  CHECK(upgrade_findings(hidden) ==
        "error served-versions-smaller .size at .size, warning version-dropped spec.versions");
}

TEST_CASE("an object takes the apiVersion of the version that it moves to") {
  const auto labelled = [](std::string_view name, std::string_view flags) {
    return fmt::format(
        "{{name: {0}, {1}, schema: {{openAPIV3Schema: {{type: object, properties: {{apiVersion: {{type: "
        "string, enum: [example.com/{0}]}}}}}}}}}}",
        name, flags);
  };
  VersionedScenario scenario({labelled("v1", both)}, {labelled("v1", unserved), labelled("v2", both)},
                             "[v1]");
  CHECK_FALSE(scenario.verdict().denies());
}

TEST_CASE("a stricter storage version is a warning while the old one is served") {
  VersionedScenario scenario(
      {version("v1", both, true)},
      {version("v1", served, true),
       "{name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object, required: [id], "
       "properties: {id: {type: string}, size: {type: integer}}}}}"},
      "[v1]");
  CHECK(upgrade_findings(scenario) == "warning field-newly-required .id");
  CHECK_THAT(scenario.verdict().findings.back().message,
             has_text(R"("v2" refuses an object without this field, which "v1" accepts)"));
}

TEST_CASE("a field is kept if any served version still shows it") {
  VersionedScenario scenario(
      {version("v1", both, true)},
      {version("v1", "storage: true", true), version("v2", served, false), version("v3", served, true)},
      "[v1]");
  CHECK(upgrade_findings(scenario) ==
        "warning new-version-smaller .size at .size, warning version-dropped spec.versions");
}

TEST_CASE(
    "a conversion webhook is trusted with differences between versions, but not with those within one") {
  constexpr std::string_view webhook =
      "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "
      "'https://a.example'}}}";
  VersionedScenario moved({version("v1", both, true)},
                          {version("v1", served, true), version("v2", both, false)}, "[v1]", webhook);
  CHECK(upgrade_findings(moved).empty());

  VersionedScenario shrunk({version("v1", served, true), version("v2", both, true)},
                           {version("v1", served, false), version("v2", both, true)}, "[v1, v2]", webhook);
  CHECK(upgrade_findings(shrunk) == "error field-removed .size at .size");
  CHECK(shrunk.store.scans == Lines{"v1"});

  const Lines retired{version("v1", unserved, true), version("v2", both, true)};
  VersionedScenario unreadable(retired, {version("v1", unserved, false), version("v2", both, true)},
                               "[v1, v2]", webhook);
  CHECK(upgrade_findings(unreadable) == "warning field-removed .size");

  VersionedScenario wiped({version("v1", served, true), version("v2", both, false)}, {}, "[v1, v2]", webhook);
  wiped.create(Part::spec,
               fmt::format("versions: [{}, {}]", version("v1", served, true), version("v2", both, false)));
  CHECK(upgrade_findings(wiped) ==
        "error storage-version-smaller .size at .size, warning conversion-wiped spec.conversion");

  shrunk.store.objects.front().set("apiVersion", "example.com/v2");
  CHECK_THAT(shrunk.verdict().findings.front().message, has_text("only the conversion webhook can convert"));
}

TEST_CASE("a CRD that does not prune loses nothing until it starts to") {
  const auto crd = [](bool preserves, bool has_size) {
    return fmt::format("{{preserveUnknownFields: {}, versions: [{}]}}", preserves,
                       version("v1", both, has_size));
  };
  Scenario scenario;
  scenario.store.add("{size: 3}");
  scenario.update(Part::spec, crd(true, true), crd(true, false));
  CHECK(upgrade_findings(scenario) == "warning field-no-longer-described .size");
  scenario.update(Part::spec, crd(true, false), crd(false, false));
  CHECK(upgrade_findings(scenario) == "error preservation-ended . at .size");
}

}  // namespace
}  // namespace crdgate::test
