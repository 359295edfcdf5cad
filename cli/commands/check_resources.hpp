#pragma once

#include "cli/commands/check_cluster.hpp"

namespace crdgate {

/// The CRDs that are only schemas, and are not judged. Either may be null.
struct SchemaSources {
  const Manifests* files = nullptr;
  ResourceCluster* cluster = nullptr;
};

/// Holds each custom resource among the manifests to its CRD, which is one of theirs if they have it, and
/// counts them in `results.resources`.
void check_resources(const Manifests& manifests, SchemaSources schemas, const AnalysisOptions& options,
                     Results& results);

}  // namespace crdgate
