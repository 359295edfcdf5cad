#pragma once

#include <string>

#include "cli/report/report.hpp"

namespace crdgate {

std::string text_report(const Results& results, const ReportOptions& options, bool colour);
std::string input_errors_text(const Results& results, bool colour);
/// To standard error, beside a report in that format.
void print_input_errors(const Results& results, ReportFormat format);
std::string sarif_report(const Results& results);
std::string junit_report(const Results& results, const ReportOptions& options);
std::string github_report(const Results& results);
std::string markdown_report(const Results& results, const ReportOptions& options);
/// Streams to standard output, since this format always includes advice and so is by far the largest.
void print_json_report(const Results& results);

// Parts of those formats, which the report of tests shares.

std::string xml_escaped(std::string_view text);
/// `content` is XML.
std::string junit_test_case(std::string_view name, std::string_view file, std::string_view content);
std::string junit_test_case(const InputError& error);
/// One workflow command. `path` may be empty.
std::string github_annotation(Severity severity, std::string_view path, Position position,
                              std::string_view title, std::string_view message);

}  // namespace crdgate
