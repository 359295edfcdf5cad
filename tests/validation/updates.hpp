#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "tests/validation/scenario.hpp"

namespace crdgate::test {

/// The schema of `.spec` before and after, a stored `.spec`, and what `upgrade_findings` should give.
struct Update {
  std::string_view before;
  std::string_view after;
  std::string_view stored;
  std::string_view expected;
};

/// Each as "error field-removed .spec.a at .spec.a", with the path in its first object, joined by commas.
std::string upgrade_findings(Scenario& scenario);

/// Where nothing is expected, no object may be read either.
void check_updates(std::initializer_list<Update> cases);

}  // namespace crdgate::test
