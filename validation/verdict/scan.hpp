#pragma once

#include <functional>
#include <vector>

#include "validation/impact/object_scan.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

/// Gets the number of a scan in its plan, and that scan's result so far.
using ScanObserver = std::function<void(std::size_t, const ScanResult&, ScanNews)>;

/// All that a scan depends on besides its plan. No policy, user or waiver is among it.
struct ScanOptions {
  static ScanOptions of(const AnalysisOptions& options);

  /// The release by whose behaviour an object is called harmed.
  Release release;
  ObjectSource* objects = nullptr;
  /// Only chooses the advice for having no `objects`.
  bool is_schema_only = false;
  std::size_t objects_named = 0;
  Limits limits;
  ScanObserver observe;
};

/// Lists the objects for each scan of a plan, tries its changes on them, and then catches up with the writes
/// that were made meanwhile. Running out of time or memory ends a scan as failed.
///
/// `earlier` is empty, or has a result for each scan. A complete one need only catch up, as `vouching`
/// demands. Of any other, the harm is kept until a new list is complete.
std::vector<ScanResult> scan_objects(const Plan& plan, const ScanOptions& options,
                                     std::vector<ScanResult> earlier = {},
                                     Vouching vouching = Vouching::required);

struct ObjectCount {
  ListStatus status;
  ObjectTally objects;
};

/// For a change that hits every object alike, so that only their number and a few names are needed.
ObjectCount count_objects(const Crd& crd, const AnalysisOptions& options);

}  // namespace crdgate
