#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace crdgate {

class ProgramNotFound : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct ProgramOutput {
  /// The start of standard error, on one printable line.
  std::string complaint() const;

  bool succeeded;
  std::string out;
  std::string err;
};

/// Runs a program from the PATH to its end, with no shell. Throws ProgramNotFound, and std::system_error.
ProgramOutput run_program(std::vector<std::string> words, std::string_view input = {});

}  // namespace crdgate
