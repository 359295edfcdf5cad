#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"
#include "tests/validation/updates.hpp"
#include "validation/model/names.hpp"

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

/// The metadata of an object that a manager has written through a version.
std::string written_by(std::string_view manager, std::string_view operation, std::string_view through) {
  return fmt::format(
      "{{name: one, managedFields: [{{manager: {}, operation: {}, apiVersion: example.com/{}}}]}}", manager,
      operation, through);
}

TEST_CASE("what a write through the version that kubectl prefers would erase is an error") {
  const Lines smaller{version("v1", both, true), version("v2", served, false)};
  VersionedScenario shrunk({version("v1", both, true), version("v2", served, true)}, smaller, "[v1]");
  CHECK(upgrade_findings(shrunk) == "error field-removed .size at .size");
  CHECK(shrunk.store.scans == Lines{"v1"});
  CHECK_THAT(shrunk.verdict().findings.front().message, has_text("kubectl writes through that version"));

  VersionedScenario added({version("v1", both, true)}, smaller, "[v1]");
  CHECK(upgrade_findings(added) == "error new-version-smaller .size at .size");
  added.store.objects.front().erase("size");
  CHECK(upgrade_findings(added).empty());
  added.store.objects_reading = {ListStatus::Outcome::failed, "a cause", "A fix."};
  CHECK(upgrade_findings(added) == "error new-version-smaller .size");
}

TEST_CASE("a value that a new version cannot decode as an embedded resource is lost to its clients") {
  const auto holding = [](std::string_view name, std::string_view flags, bool is_embedded) {
    return fmt::format(
        "{{name: {}, {}, schema: {{openAPIV3Schema: {{type: object, properties: {{pod: {{type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: {}}}}}}}}}}}",
        name, flags, is_embedded);
  };
  VersionedScenario added({holding("v1", both, false)},
                          {holding("v1", both, false), holding("v2", served, true)}, "[v1]");
  added.store.add("{pod: {apiVersion: v1, kind: Pod, metadata: {name: a}}}");
  CHECK(upgrade_findings(added).empty());
  added.store.add("{pod: {apiVersion: v1, kind: Pod, metadata: text}}");
  CHECK(upgrade_findings(added) == "error new-version-smaller .pod at .pod");
}

TEST_CASE("a version that gains a field just as the storage version has it needs no look at the objects") {
  const std::string stored = version("v1", "storage: true", true);
  VersionedScenario grown({stored, version("v2", served, false)}, {stored, version("v2", served, true)},
                          "[v1]");
  CHECK(upgrade_findings(grown).empty());
  CHECK(grown.store.scans.empty());
}

TEST_CASE("nobody is told to clear a field that the installed CRD requires") {
  const bool is_required = GENERATE(true, false);
  Scenario scenario;
  scenario.update(
      Part::field,
      fmt::format(
          "{{type: object, required: [{}], properties: {{a: {{type: string}}, b: {{type: integer}}}}}}",
          is_required ? "a" : "b"),
      "{type: object, properties: {b: {type: integer}}}");
  scenario.store.add("{spec: {a: x, b: 1}}");
  CHECK_THAT(scenario.verdict().findings.at(0).fix,
             has_text(is_required ? "cannot be cleared" : "clear the field"));
}

TEST_CASE("a smaller version is tried when kubectl comes to prefer it, or its webhook goes") {
  const std::string stored = version("v1", both, true);
  const std::string smaller = version("v2", served, false);
  VersionedScenario uncovered({stored, smaller, version("v3", served, true)},
                              {stored, smaller, version("v3", unserved, true)}, "[v1]");
  CHECK_THAT(upgrade_findings(uncovered), has_text("error new-version-smaller .size at .size"));

  VersionedScenario unconverted(
      {stored, smaller}, {stored, smaller}, "[v1]",
      "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://a.example'}}}");
  unconverted.create(Part::spec, fmt::format("{{versions: [{}, {}]}}", stored, smaller));
  CHECK_THAT(upgrade_findings(unconverted), has_text("error new-version-smaller .size at .size"));

  VersionedScenario as_it_was({stored, smaller}, {stored, smaller, version("v1alpha1", served, true)},
                              "[v1]");
  CHECK(upgrade_findings(as_it_was).empty());
}

TEST_CASE("harm through any other version is an error only for an object that is applied through it") {
  const std::string stored = version("v1", both, true);
  const std::string old_beta = version("v1beta1", served, true);
  std::string stricter = old_beta;
  stricter.replace(stricter.find("type: integer"), 0, "maximum: 2, ");
  const auto& [new_beta, finding] = GENERATE_COPY(
      table<std::string, std::string>({{version("v1beta1", served, false), " field-removed .size at .size"},
                                       {stricter, " constraint-tightened .size at .size"}}));
  const auto& [metadata, severity] = GENERATE(table<std::string, std::string>(
      {{written_by("flux", "Apply", "v1beta1"), "error"},
       {written_by("helm", "Update", "v1beta1"), "error"},
       {R"({name: one, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion": "example.com/v1beta1", "kind": "Widget"}'}})",
        "error"},
       {written_by("flux", "Apply", "v1"), "warning"},
       {written_by("operator", "Update", "v1beta1"), "warning"}}));
  VersionedScenario scenario({stored, old_beta}, {stored, new_beta}, "[v1]");
  scenario.store.objects.front().set("metadata", yaml(metadata));
  INFO(metadata);
  CHECK(upgrade_findings(scenario) == severity + finding);
}

TEST_CASE("a change of the stored version is tried at the version that an object is applied through") {
  std::string defaulted = version("v1", both, true);
  defaulted.replace(defaulted.find("type: string"), 0, "default: a, ");
  std::string exclusive = version("v2", served, true);
  exclusive.replace(exclusive.find("type: object"), 0, "oneOf: [{required: [id]}, {required: [size]}], ");
  VersionedScenario scenario({version("v1", both, true), exclusive}, {defaulted, exclusive}, "[v1]");
  Value& object = scenario.store.objects.front();
  object.set("metadata", yaml(written_by("flux", "Apply", "v2")));
  CHECK(upgrade_findings(scenario) == "error invalid-at-other-version . at ., warning default-changed .id");
  object.set("metadata", yaml(written_by("flux", "Apply", "v1")));
  CHECK(upgrade_findings(scenario) == "warning invalid-at-other-version . at ., warning default-changed .id");
  object.erase("size");
  CHECK(upgrade_findings(scenario) == "warning default-changed .id");
}

TEST_CASE("a value that is one version's default is data if the storage version has another") {
  const auto with_default = [](std::string schema, std::string_view value) {
    return schema.replace(schema.find("type: integer"), 0, fmt::format("default: {}, ", value));
  };
  const auto& [in_storage, expected] = GENERATE(table<std::string, std::string>(
      {{"7", "error field-removed .size at .size"}, {"3", "warning field-removed .size"}}));
  const std::string stored = with_default(version("v1", both, true), in_storage);
  VersionedScenario scenario({stored, with_default(version("v2", served, true), "3")},
                             {stored, version("v2", served, false)}, "[v1]");
  CHECK(upgrade_findings(scenario) == expected);
}

TEST_CASE("an author may add a smaller version only if kubectl does not prefer it") {
  const auto& [name, expected] = GENERATE(
      table<std::string, std::string>({{"v2", "error new-version-smaller spec.versions"}, {"v1beta1", ""}}));
  VersionedScenario author({version("v1", both, true)},
                           {version("v1", both, true), version(name, served, false)}, "[v1]");
  author.options.origin = AnalysisOptions::Origin::manifest;
  author.options.objects = nullptr;
  CHECK(upgrade_findings(author) == expected);
}

TEST_CASE("accepting a smaller version holds in a cluster too, and not for one that is smaller still") {
  const Lines before{version("v1", both, true)};
  const auto finding_for = [&](const std::string& added, bool is_author) {
    VersionedScenario scenario(before, {before.front(), added}, "[v1]");
    if (is_author) {
      scenario.options.origin = AnalysisOptions::Origin::manifest;
      scenario.options.objects = nullptr;
    }
    const Finding finding = scenario.verdict().findings.at(0);
    REQUIRE(finding.rule->id == "new-version-smaller");
    return std::pair(finding.fingerprint, finding.message);
  };
  const std::string empty = "{name: v2, served: true, schema: {openAPIV3Schema: {type: object}}}";
  CHECK(finding_for(empty, true).first == finding_for(empty, false).first);
  CHECK(finding_for(empty, true).first != finding_for(version("v2", served, false), true).first);
  CHECK_THAT(finding_for(empty, true).second, has_text(".id") && has_text(".size"));
}

TEST_CASE("an export with no managedFields cannot tell which version an object is applied through") {
  struct Export : FakeStore {
    bool is_export() const override { return true; }
  } files;
  const std::string stored = version("v1", both, true);
  VersionedScenario scenario(
      {stored, version("v1beta1", served, true)},
      {stored, GENERATE(version("v1beta1", unserved, true), version("v1beta1", served, false))}, "[v1]");
  scenario.options.objects = &files;
  files.add("{metadata: {name: one, uid: a1}, size: 3}");
  REQUIRE(scenario.verdict().denies());
  CHECK_THAT(scenario.verdict().findings.front().fix, has_text("--show-managed-fields"));
  files.objects.front()
      .find("metadata")
      ->set("managedFields", yaml("[{manager: flux, operation: Apply, apiVersion: example.com/v1}]"));
  CHECK_FALSE(scenario.verdict().denies());
  files.objects.front().set("metadata", yaml("{name: written-by-hand}"));
  CHECK_FALSE(scenario.verdict().denies());
}

TEST_CASE("an object at a version that cannot show the field was not read") {
  const std::string smaller = version("v1beta1", served, false);
  VersionedScenario scenario({version("v1", both, true), smaller}, {version("v1", both, false), smaller},
                             "[v1]");
  Value& object = scenario.store.objects.front();
  object.erase("size");
  CHECK(upgrade_findings(scenario) == "warning field-removed .size");
  object.set("apiVersion", GENERATE("example.com/v1beta1", "example.com/v9"));
  CHECK_THAT(upgrade_findings(scenario), has_text("error field-removed .size,"));
  CHECK(scenario.verdict().findings.front().fix == "Export the objects at the version \"v1\".");

  const std::string as_large = version("v1beta1", served, true);
  VersionedScenario shown({version("v1", both, true), as_large}, {version("v1", both, false), as_large},
                          "[v1]");
  shown.store.objects.front().erase("size");
  shown.store.objects.front().set("apiVersion", "example.com/v1beta1");
  CHECK(upgrade_findings(shown) == "warning field-removed .size");
}

TEST_CASE("kubectl prefers versions in the order of discovery") {
  const std::array order{"v10",       "v2",        "v1",   "v11beta2", "v10beta3", "v3beta1",
                         "v12alpha1", "v11alpha2", "foo1", "foo10",    "v1gamma1"};
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (std::size_t j = 0; j < order.size(); ++j)
      CHECK(is_preferred_to(order.at(i), order.at(j)) == (i < j));
  }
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

std::string requiring_id(std::string_view flags) {
  std::string text = version("v2", flags, true);
  return text.insert(text.find("type: object"), "required: [id], ");
}

TEST_CASE("a stricter storage version is a warning while the old one is served") {
  VersionedScenario scenario({version("v1", both, true), requiring_id(served)},
                             {version("v1", served, true), requiring_id(both)}, "[v1]");
  scenario.store.objects.front().set("metadata", yaml(written_by("kubectl", "Apply", "v2")));
  CHECK(upgrade_findings(scenario) == "warning field-newly-required .id");
  CHECK_THAT(scenario.verdict().findings.back().message,
             has_text(R"("v2" refuses an object without this field, which "v1" accepts)"));
}

TEST_CASE("a new version that is stored at once names the objects that are invalid under it") {
  VersionedScenario scenario({version("v1", both, true)}, {version("v1", served, true), requiring_id(both)},
                             "[v1]");
  CHECK(upgrade_findings(scenario) == "warning field-newly-required .id at .id");
  CHECK_THAT(scenario.verdict().findings.front().fix, has_text("use that version by default"));
  scenario.store.objects.front().set("id", "a");
  CHECK(upgrade_findings(scenario).empty());
}

TEST_CASE("a field is kept if any served version still shows it") {
  VersionedScenario scenario(
      {version("v1", both, true)},
      {version("v1", "storage: true", true), version("v2", served, false), version("v3", served, true)},
      "[v1]");
  CHECK(upgrade_findings(scenario) ==
        "warning new-version-smaller .size at .size, warning version-dropped spec.versions");
}

TEST_CASE("with a conversion webhook, each version is compared only with itself") {
  constexpr std::string_view webhook =
      "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "
      "'https://a.example'}}}";
  VersionedScenario moved({version("v1", both, true)},
                          {version("v1", served, true), version("v2", both, false)}, "[v1]", webhook);
  CHECK(upgrade_findings(moved) == "warning conversion-untried spec.conversion");

  VersionedScenario shrunk({version("v1", served, true), version("v2", both, true)},
                           {version("v1", served, false), version("v2", both, true)}, "[v1, v2]", webhook);
  CHECK(upgrade_findings(shrunk) == "error field-removed .size at .size");
  CHECK(shrunk.store.scans == Lines{"v1"});

  const Lines retired{version("v1", unserved, true), version("v2", both, true)};
  VersionedScenario unreadable(retired, {version("v1", unserved, false), version("v2", both, true)},
                               "[v1, v2]", webhook);
  CHECK(upgrade_findings(unreadable) == "error field-removed .size");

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

TEST_CASE("a new version names the stored objects that are invalid under it") {
  const auto findings_with_maximum = [](int maximum) {
    VersionedScenario scenario(
        {version("v1", both, true)},
        {version("v1", both, true),
         fmt::format(
             "{{name: v2, served: true, schema: {{openAPIV3Schema: {{type: object, properties: {{id: {{type: string}}, size: {{type: integer, maximum: {}}}}}}}}}}}",
             maximum)},
        "[v1]");
    return upgrade_findings(scenario);
  };
  CHECK(findings_with_maximum(2) == "warning constraint-tightened .size at .size");
  CHECK(findings_with_maximum(3).empty());
}

}  // namespace
}  // namespace crdgate::test
