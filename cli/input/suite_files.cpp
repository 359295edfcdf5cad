#include "cli/input/suite_files.hpp"

#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "cli/input/manifests.hpp"
#include "validation/document/encoding.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

void read_suite_file(const FoundFile& file, SuiteFiles& found) {
  const bool is_piped = file.path == "-";
  const std::string label = is_piped ? std::string(standard_input_name) : file.path;
  try {
    if (!file.error.empty()) throw FileError(label, {}, file.error);
    std::string bytes = read_file(file.path);
    if (!file.is_named && !may_hold_suite(decode_text(bytes))) return;
    const SourceFile& source = found.sources[label] = {label, is_piped ? "" : file.path, std::move(bytes)};
    const std::vector<Document> documents = parse_documents(source.bytes, file_limits);
    if (file.is_named && documents.empty()) throw FileError(label, {}, "it is empty, so it has no tests");
    for (const Document& document : documents) {
      if (is_suite(document.value) || (file.is_named && !document.value["kind"].is_string()))
        found.suites.push_back({label, read_suite(document)});
    }
  } catch (const FileError& error) {
    found.errors.push_back({.file = label, .cause = error.cause});
  } catch (const ParseError& error) {
    const bool is_chart_template = error.is_template && chart_folder_of(file.path) == ChartFolder::templates;
    if (file.is_named || !is_chart_template)
      found.errors.push_back({label, error.position, printable(error.what())});
  }
}

}  // namespace

SuiteFiles read_suite_files(std::span<const std::string> paths, const InputOptions& options) {
  SuiteFiles found;
  for (const FoundFile& file : find_files(paths, options)) read_suite_file(file, found);
  return found;
}

}  // namespace crdgate
