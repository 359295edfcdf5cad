#include "tests/validation/updates.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/catch.hpp"

namespace crdgate::test {

std::string upgrade_findings(Scenario& scenario) {
  Lines lines;
  for (const Finding& f : scenario.verdict().findings) {
    if (f.rule->category != Category::upgrade) continue;
    lines.push_back(fmt::format("{} {} {}{}", name_of(f.severity), f.rule->id, f.field,
                                f.objects.empty() ? "" : " at " + f.objects.front().path));
  }
  return fmt::format("{}", fmt::join(lines, ", "));
}

void check_updates(std::initializer_list<Update> cases) {
  for (const auto& [before, after, stored, expected] : cases) {
    Scenario scenario;
    scenario.update(Example::Part::field, before, after);
    scenario.store.add(fmt::format("{{spec: {}}}", stored));
    INFO(before << " -> " << after << " with " << stored);
    CHECK(upgrade_findings(scenario) == expected);
    if (expected.empty()) CHECK(scenario.store.scans.empty());
  }
}

}  // namespace crdgate::test
