#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/input/input_options.hpp"
#include "validation/suites/suite.hpp"

namespace crdgate {

struct SuiteFile {
  /// The label of its source.
  std::string file;
  Suite suite;
};

struct SuiteFiles {
  std::vector<SuiteFile> suites;
  SourceFiles sources;
  std::vector<InputError> errors;
};

/// Reads the suites in files, below folders, and in `-`. Other documents are passed over, but in a file that
/// is named, only if they are Kubernetes objects.
SuiteFiles read_suite_files(std::span<const std::string> paths, const InputOptions& options);

}  // namespace crdgate
