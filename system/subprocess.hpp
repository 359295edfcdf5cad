#pragma once

#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "system/call_context.hpp"

namespace crdgate {

class ProgramNotFound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ProgramOptions {
  /// Variables to add to this process's own, or to replace.
  std::vector<std::pair<std::string, std::string>> environment;
  /// Whether the program gets this process's standard input, and its standard error, as one that prompts
  /// must.
  bool shares_input = false;
  bool shares_errors = false;
  /// The program is killed if it prints more than this, or outlasts the context.
  std::optional<std::size_t> most_output_mib;
  std::optional<CallContext> context;
};

struct ProgramOutput {
  /// The start of standard error, on one printable line.
  std::string complaint() const;

  bool succeeded = false;
  std::string out;
  std::string err;
  /// Unless it succeeded, how it ended: "failed with status 3", "did not finish in time".
  std::string ending;
};

/// Runs a program from the PATH to its end, with no shell. Throws ProgramNotFound, std::system_error, and
/// ClusterError if the context is stopped.
ProgramOutput run_program(std::vector<std::string> words, std::string_view input = {},
                          const ProgramOptions& options = {});

}  // namespace crdgate
