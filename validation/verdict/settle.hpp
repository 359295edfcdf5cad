#pragma once

#include "validation/verdict/severity.hpp"

namespace crdgate {

/// The last step of every verdict: it gives the findings their severities, applies exemptions and waivers,
/// and puts the most serious first.
Verdict settle(Findings findings, const Request& request, const SeverityContext& context);

}  // namespace crdgate
