#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cluster/store/cluster_store.hpp"
#include "validation/rules/name_holders.hpp"
#include "validation/verdict/verdict.hpp"

namespace crdgate {

// The steps of an audit, shared by the command and the server. Each CRD is first analyzed as if it were being
// created, with no store: that is costly, but the result is valid until the CRD changes. Its state is cheap
// to analyze but depends on the other CRDs, so that is done once all are known.

/// For each call that an audit makes.
inline constexpr std::chrono::seconds audit_call_timeout{20};

/// Nothing if the CRD has been deleted. Throws ClusterError and LimitExceeded.
std::optional<Crd> read_installed(ApiClient& client, std::string_view name,
                                  const CallContext& context = deadline_in(audit_call_timeout));

/// The CRD without its schemas: enough to analyze its state, and small enough to keep for every CRD.
Crd outline_of(const Crd& crd);

/// Tries the CRD's conversion webhook on the first few stored objects. Throws LimitExceeded and JobStopped.
Verdict sample_conversion(ApiClient& client, const Crd& installed, AnalysisOptions options,
                          const CallContext& context);

struct StateVerdict {
  Verdict verdict;
  /// What could not be checked, as a clause, or "".
  std::string unchecked;
};

/// `names` are the accepted names of all the cluster's CRDs.
StateVerdict examine_state(ApiClient& client, const Crd& outline, const NameHolders& names,
                           AnalysisOptions options,
                           const CallContext& context = deadline_in(audit_call_timeout),
                           ClusterReading reading = {});

}  // namespace crdgate
