#include "validation/rules/not_checked.hpp"

namespace crdgate {

constexpr Rule not_checked{
    "not-checked",
    Category::defect,
    Severity::warning,
    "A part of the input could not be checked, because it is unreadable or past a limit.",
    "Faults in that part are not found. "
    "A policy can raise this finding to an error, and nothing can silence it.",
    {.bad = R"(
type: object
properties: [size]
)",
     .good = R"(
type: object
properties:
  size: {type: integer}
)"},
};

const RuleGroup not_checked_rules{.title = "What was not checked", .rules = {&not_checked}};

}  // namespace crdgate
