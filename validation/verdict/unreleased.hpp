#pragma once

#include "validation/verdict/severity.hpp"

namespace crdgate {

/// Marks each error about the update that breaks nothing of `request.released`, and says so in its message.
/// The end of what was deprecated only after that release becomes an error.
void mark_unreleased(Findings& findings, const Request& request, const SeverityContext& context);

}  // namespace crdgate
