#pragma once

#include "validation/model/finding_sink.hpp"
#include "validation/rules/rule_context.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// The rules about old faults and waivers.
extern const RuleGroup suppression_rules;

void check_waivers(const Crd& proposed, FindingSink& sink);

/// For an audit: the waivers that have not ended.
void check_standing_waivers(const Crd& installed, std::optional<std::chrono::sys_seconds> now,
                            FindingSink& sink);

/// Marks as suppressed the warnings and errors that an exemption or a waiver covers, and tells which did.
std::vector<Suppression> suppress(Findings& findings, const Request& request, const AnalysisOptions& options);

}  // namespace crdgate
