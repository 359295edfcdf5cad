#pragma once

#include "cli/report/results.hpp"

namespace crdgate {

/// If most errors lie in a few folders, as those of negative tests or of templates, adds a note with the
/// flags that leave them out.
void note_folders_with_errors(Results& results);

}  // namespace crdgate
