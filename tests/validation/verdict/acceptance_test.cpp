#include <set>

#include <fmt/format.h>

#include "tests/support/catch.hpp"
#include "tests/validation/scenario.hpp"

namespace crdgate::test {
namespace {

/// A change of `.spec.size`, in a webhook that stores a size of 50.
struct SizeChange : Scenario {
  SizeChange(std::string_view before, std::string_view after) {
    const auto spec = [](std::string_view keywords) {
      return fmt::format("{{type: object, properties: {{size: {{type: integer, {}}}}}}}", keywords);
    };
    update(Example::Part::field, spec(before), spec(after));
    store.add("{spec: {size: 50}}");
  }

  std::string fingerprint() { return verdict().findings.at(0).fingerprint; }
};

TEST_CASE("a fingerprint names the old and the new value, and nothing that only documents") {
  const auto of = [](std::string_view before, std::string_view after) {
    return SizeChange(before, after).fingerprint();
  };
  const auto rule = [](std::string_view text, std::string_view message = "a") {
    return fmt::format("x-kubernetes-validations: [{{rule: '{}', message: {}}}]", text, message);
  };
  CHECK(of("maximum: 99", "maximum: 9") == of("maximum: 99.0, description: A", "maximum: 9, description: B"));
  CHECK(of("enum: [1, 2, 50]", "enum: [1, 2]") == of("enum: [50, 2, 1]", "enum: [2, 1]"));
  CHECK(of("", rule("self < 9")) == of("", rule("(self<9)", "b")));
  const std::vector<std::string> distinct{
      of("maximum: 99", "maximum: 9"), of("maximum: 98", "maximum: 9"),
      of("maximum: 99", "maximum: 8"), of("", "maximum: 9"),
      of("", "minimum: 99"),           of("", rule("self < 9")),
      of("", rule("self < 8")),        of(rule("self < 99"), rule("self < 9"))};
  CHECK(std::set(distinct.begin(), distinct.end()).size() == distinct.size());
  // Users keep fingerprints in their policies, so no later version may compute others.
  CHECK(distinct.front() == "ff7072c13a19a25a");
  CHECK(distinct.back() == "b2649f7b02656d71");
}

TEST_CASE("an author's fingerprint lets exactly that change through the webhook, until its last day ends") {
  SizeChange in_ci("maximum: 99", "maximum: 9");
  in_ci.options.origin = AnalysisOptions::Origin::manifest;
  in_ci.options.objects = nullptr;
  const std::string policy =
      fmt::format("exemptions: [{{changes: [{}], expires: 2026-01-01}}]", in_ci.fingerprint());

  SizeChange other("maximum: 99", "maximum: 8");
  other.use_policy(policy);
  CHECK(other.summary() == Lines{"error constraint-tightened .spec.size"});

  SizeChange same("maximum: 99", "maximum: 9");
  same.use_policy(policy);
  const std::chrono::sys_seconds midnight = std::chrono::sys_days(std::chrono::year(2026) / 1 / 2);
  same.options.now = midnight - std::chrono::seconds(1);
  CHECK(same.summary().empty());
  CHECK(same.verdict().suppressions.size() == 1);
  same.options.now = midnight;
  CHECK(same.summary() == Lines{"error constraint-tightened .spec.size"});
  CHECK_THAT(same.verdict().findings.at(0).message, has_text("its exemption ended on 2026-01-01"));
}

TEST_CASE("an exemption that would let more through than it says is refused") {
  for (const auto& [exemption, cause] : {std::pair{"{changes: [], crds: [a]}", "at least one fingerprint"},
                                         {"{changes: [a1b2]}", "is not a fingerprint"},
                                         {"{crds: [a], expires: soon}", "must be a date"},
                                         {"{crds: [a], expires: 2027-02-30}", "must be a date"},
                                         {"{crds: [a], expires: null}", "must be a date"},
                                         {"{expires: 2027-03-01}", "an exemption needs"}}) {
    CHECK_THROWS_WITH(read_policy(fmt::format("exemptions: [{}]", exemption)), has_text(cause));
  }
}

}  // namespace
}  // namespace crdgate::test
