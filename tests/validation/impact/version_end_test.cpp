#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"
#include "validation/verdict/reply.hpp"

namespace crdgate::test {
namespace {

constexpr std::string_view still_served = "served: true";
constexpr std::string_view switched_off = "served: false";

/// The old version has these flags before and after. With none, it is removed.
struct VersionEnd : Scenario {
  VersionEnd(std::string_view before, std::string_view after) {
    const auto spec = [](std::string_view flags) {
      return fmt::format(
          "versions: [{{name: v1, served: true, storage: true, schema: &s {{openAPIV3Schema: {{type: "
          "object, x-kubernetes-preserve-unknown-fields: true}}}}}}{}]",
          flags.empty() ? "" : fmt::format(", {{name: v1beta1, {}, schema: *s}}", flags));
    };
    update(Example::Part::spec, spec(before), spec(after));
  }

  Finding finding() {
    const Findings findings = verdict().findings;
    REQUIRE(findings.size() == 1);
    return findings.front();
  }
};

Finding end_with(std::string_view after, std::string_view metadata) {
  VersionEnd scenario(still_served, after);
  scenario.store.add(fmt::format("{{metadata: {{name: one, {}}}}}", metadata));
  return scenario.finding();
}

TEST_CASE("the end of a version harms the objects that are applied through it") {
  const std::string applied = "{manager: flux, operation: Apply, apiVersion: example.com/v1beta1}";
  const std::string updated = "{manager: old-operator, operation: Update, apiVersion: example.com/v1beta1}";
  const std::string moved_on = "{manager: flux, operation: Apply, apiVersion: example.com/v1}";
  const auto entries = [](const std::string& list) { return "managedFields: [" + list + "]"; };
  const auto last_applied = [](std::string_view version) {
    return fmt::format(
        R"(annotations: {{kubectl.kubernetes.io/last-applied-configuration: '{{"apiVersion":"example.com/{}","note":"v1beta1"}}'}})",
        version);
  };
  CHECK(end_with(switched_off, entries(applied)).severity == Severity::error);
  CHECK(end_with(switched_off, last_applied("v1beta1")).severity == Severity::error);
  CHECK(end_with(switched_off, last_applied("v1")).harmed_count == 0);
  for (const char* of_parent :
       {R"({"apiVersion":"apps/v1beta1"})", R"({"apiVersion":"example.com/v1beta1","kind":"Parent"})"}) {
    CHECK(end_with(switched_off,
                   fmt::format("annotations: {{kubectl.kubernetes.io/last-applied-configuration: '{}'}}",
                               of_parent))
              .harmed_count == 0);
  }
  CHECK(end_with(switched_off, entries(updated + "," + moved_on)).severity == Severity::warning);
  CHECK(end_with("", entries(updated + "," + moved_on)).severity == Severity::error);
  CHECK(end_with("", entries(moved_on)).harmed_count == 0);

  const Finding stale = end_with("", entries(updated));
  CHECK(stale.severity == Severity::warning);
  CHECK_THAT(stale.message, has_text("\"old-operator\"") && has_text(": one"));
  CHECK_THAT(stale.fix, has_text("crdgate migrate widgets.example.com --retire v1beta1"));
}

TEST_CASE("with no objects to read, the end of a version is an error, but for an author who gave notice") {
  for (const auto outcome : {ListStatus::Outcome::not_allowed, ListStatus::Outcome::failed}) {
    VersionEnd unread(still_served, switched_off);
    unread.store.objects_reading = {outcome, "a cause", "A fix."};
    CHECK(unread.finding().severity == Severity::error);
    CHECK(unread.finding().is_incomplete);
  }
  for (const bool gave_notice : {false, true}) {
    VersionEnd author(gave_notice ? "served: true, deprecated: true" : still_served, "");
    author.options.origin = AnalysisOptions::Origin::manifest;
    author.options.objects = nullptr;
    CHECK(author.finding().severity == (gave_notice ? Severity::warning : Severity::error));
    CHECK_THAT(author.finding().message, has_text("until they are migrated"));
  }
}

TEST_CASE("a waiver that lets an error through is a warning, and spent ones are not suggested again") {
  VersionEnd scenario(still_served, switched_off);
  scenario.store.add(
      "{metadata: {name: one, managedFields: [{manager: flux, operation: Apply, apiVersion: "
      "example.com/v1beta1}]}}");
  const auto annotate = [&](std::string_view waivers) {
    Value crd = *scenario.stored->document;
    crd.find("metadata")->set("annotations", {}).set("crdgate.dev/allow", waivers);
    scenario.install(crd);
  };
  annotate("version-dropped@2,enum-narrowed");
  CHECK(
      denial_message(scenario.verdict(), scenario.request(), scenario.policy)
          .ends_with(
              "crdgate.dev/allow=enum-narrowed,version-dropped:spec.versions@3 crdgate.dev/allow-until=2026-01-01T01:00:00Z\n  # and then try again"));
  annotate("version-dropped@3");
  CHECK_THAT(warning_lines(scenario.verdict(), false).at(0),
             has_text("a waiver lets this through: widgets.example.com [version-dropped]") &&
                 has_text("1 of 1 stored widgets"));
  scenario.store.objects.clear();
  CHECK(warning_lines(scenario.verdict(), false).empty());
}

}  // namespace
}  // namespace crdgate::test
