#pragma once

#include "validation/model/finding_sink.hpp"
#include "validation/verdict/scan.hpp"

/// Turns changes, and what the stored objects showed of them, into findings with their Evidence.
namespace crdgate {

/// `results` has one entry for each of the plan's scans.
void grade_changes(const Plan& plan, std::vector<ScanResult> results, const AnalysisOptions& options,
                   FindingSink& sink);

/// For a change that hits every object of `stored` alike.
void grade_count(const Change& change, const Crd& stored, ObjectCount count, FindingSink& sink);

}  // namespace crdgate
