#pragma once

#include "validation/model/report.hpp"
#include "validation/rules/inspection.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// Rules about the ways through: old faults and waivers.
extern const Family excuse_rules;

/// Takes out the faults that the stored CRD had too, by rule and field, and sums them up in one warning.
void set_aside_old_faults(Findings& findings, const Findings& stored_findings, const Crd& proposed,
                          Report& report);

void check_waivers(const Crd& proposed, Report& report);

/// Lowers to `info` whatever an exemption or a waiver covers, and tells which did.
std::vector<Excuse> excuse(Findings& findings, const Request& request, const Policy& policy);

}  // namespace crdgate
