#pragma once

#include <functional>
#include <optional>
#include <string>

#include "server/admission/admission_review.hpp"
#include "server/admission/mode.hpp"
#include "system/deadline.hpp"

namespace crdgate {

class ApiClient;

/// A probe is the dry run of a CRD with a reserved name. The webhook answers it with a fixed warning,
/// whatever its policy, so the warning shows that the API server reaches it.
bool is_probe(const AdmissionRequest& request);
std::string probe_warning(Mode mode);

/// The mode that the webhook answered in, if the API server called it. Throws ClusterError.
std::optional<Mode> probe_once(ApiClient& cluster, Deadline deadline);

/// Probes until the webhook has answered several times in a row, in `mode` if one is given, and returns the
/// mode that it answered in. `on_miss` is told each new reason why it has not. Nothing once the deadline has
/// passed.
std::optional<Mode> await_webhook(ApiClient& cluster, std::optional<Mode> mode, Deadline deadline,
                                  const std::function<void(const std::string&)>& on_miss);

}  // namespace crdgate
