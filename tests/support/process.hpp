#pragma once

#include <chrono>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/scratch.hpp"

namespace crdgate::test {

/// A program, looked up in PATH unless it has a slash, and its arguments.
using Command = std::vector<std::string>;

struct RunOptions {
  std::string input;
  /// Changes to this process's environment. Nothing as a value removes the variable.
  std::map<std::string, std::optional<std::string>> env;
  std::filesystem::path folder;
};

struct Outcome {
  /// The exit status, or 128 plus the signal that ended it.
  int status = 0;
  std::string out;
  std::string err;

  bool ok() const { return status == 0; }
};

/// A program in the background. It is killed when this object goes, or when the thread that started it does.
class Process {
 public:
  explicit Process(const Command& command, const RunOptions& options = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int id() const { return id_; }
  bool running();
  void signal(int number);
  /// Throws if it has not ended in time.
  Outcome wait(std::chrono::seconds limit = std::chrono::seconds(120));
  Outcome stop(int signal_number = SIGTERM);

  /// What it has written so far.
  std::string out() const;
  std::string err() const;
  /// The most that it has had resident, while it runs.
  std::size_t peak_memory_kib() const;

 private:
  TempFolder streams_;
  std::string program_;
  int id_ = 0;
  std::optional<int> status_;
};

/// Runs a program to its end.
Outcome run(const Command& command, const RunOptions& options = {});

/// Whether a missing tool is a failure rather than a skip, as CI asks with CRDGATE_REQUIRE_APISERVER=1.
bool tools_are_required();

/// The crdgate of this build.
std::string crdgate_program();

}  // namespace crdgate::test
