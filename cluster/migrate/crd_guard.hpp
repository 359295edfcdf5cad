#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>

#include "cluster/migrate/paced_client.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {

struct CrdChanged : std::runtime_error {
  CrdChanged() : std::runtime_error("the CRD changed meanwhile") {}
};

/// The CRD that a pass over its objects began with. The pass must not outlive it: under a smaller schema a
/// read hides values which the next write erases, and under another storage version the objects go elsewhere.
class CrdGuard {
 public:
  /// `client` must outlive this. Throws ClusterError, as all the functions do.
  CrdGuard(PacedClient& client, std::string_view name);

  const Crd& crd() const { return crd_; }

  /// Throws CrdChanged unless every object so far was read under this CRD's `spec`.
  void confirm_reads();

  /// Cuts `status.storedVersions` to the storage version, and `held` if that names one. Throws CrdChanged if
  /// the `spec` has changed.
  void trim_stored_versions(bool is_dry_run, std::string_view held = {});

  /// The CRD's metadata as it is now. Throws CrdChanged if the `spec` has changed.
  Value unchanged_metadata();

 private:
  PacedClient& client_;
  const Crd crd_;
  std::optional<std::size_t> confirmed_reads_;
};

}  // namespace crdgate
