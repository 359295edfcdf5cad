#pragma once

#include "validation/model/report.hpp"
#include "validation/objects/validator.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// Finds what an update changes, tries whatever is risky on the stored objects, and weighs it by what they
/// show.
void judge_changes(const Request& request, const Setting& setting, Validator& validator, Budget& budget,
                   Report& report);

void judge_deletion(const Crd& stored, const Setting& setting, Report& report);

}  // namespace crdgate
