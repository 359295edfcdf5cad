#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "validation/cel/program.hpp"
#include "validation/cel/runtime.hpp"

namespace crdgate::cel {

struct Outcome {
  enum class Status {
    /// A rule is true, or a message expression gave `text`.
    ok,
    is_false,
    /// `text` says why. It may quote the object.
    error,
    /// The evaluation cost too much, or all those of the write did. The server runs no further rule.
    over_cost_limit,
    over_write_budget,
    /// crdgate cannot tell. `text` says why, and holds nothing of the object.
    unchecked
  };

  Status status;
  std::string text;
  std::uint64_t cost = 0;
  /// An error as the API server words it.
  std::string server_words;
};

/// Runs the rules of one write, which share a budget.
class Evaluator {
 public:
  Evaluator(Release release, Patterns& patterns, WorkMeter& meter)
      : runtime_(release, arena_, patterns, meter) {}

  /// `old_self` may be null. Of exceptions, only JobStopped gets out.
  Outcome run(const Program& program, const Json& self, const Json* old_self);

 private:
  Outcome outcome_of(const Program& program, const Json& self, const Json* old_self);

  Arena arena_;
  Runtime runtime_;
  std::vector<Value> slots_;
  std::uint64_t budget_ = write_cost_limit;
};

}  // namespace crdgate::cel
