#pragma once

#include "cli/exit_status.hpp"
#include "cli/results.hpp"

namespace crdgate {

enum class ReportFormat { text, json, sarif, junit, github };

struct ReportOptions {
  ReportFormat format = ReportFormat::text;
  Severity fail_on = Severity::error;
  bool show_info = false;
  bool fold = true;

  bool wants_info() const { return show_info || fail_on == Severity::info || format == ReportFormat::json; }
};

/// Prints the report to standard output and the obstacles to standard error, and gives the exit status.
ExitStatus print_report(Results results, const ReportOptions& options);

}  // namespace crdgate
