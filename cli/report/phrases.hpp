#pragma once

#include <string>

#include "cli/report/results.hpp"

namespace crdgate {

/// "backups.example.com v1 .spec.storage".
std::string subject_of(const Checked& checked, const Finding& finding);

/// The message, the subject, a CEL rule's texts, the example, the fix and the fingerprint, each on its own
/// line.
std::string full_message_of(const Checked& checked, const Finding& finding);

/// "field-removed at .spec.storage was allowed by an exemption: Moved to v2".
std::string statement_of(const Suppression& suppression);

/// "2 errors and 1 warning in 3 CRDs." For a comparison it counts entries, as in "2 errors at 9 places in 2
/// of 3 CRDs, and 1 warning."
std::string summary_of(const Results& results);

}  // namespace crdgate
