#pragma once

#include <vector>

#include "validation/impact/object_scan.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// Lists the objects for each scan of a plan, and tries its changes on them. Running out of time or memory
/// ends a scan as failed.
std::vector<ScanResult> scan_objects(const Plan& plan, const AnalysisOptions& options);

/// Adds an unfinished result for each scan of the plan that has none yet.
std::vector<ScanResult> with_unstarted_scans(std::vector<ScanResult> results, const Plan& plan);

struct ObjectCount {
  ListStatus status;
  ObjectTally objects;
};

/// For a change that hits every object alike, so that only their number and a few names are needed.
ObjectCount count_objects(const Crd& crd, const AnalysisOptions& options);

}  // namespace crdgate
