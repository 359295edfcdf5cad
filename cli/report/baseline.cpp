#include "cli/report/baseline.hpp"

#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/report/entries.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/verdict/path_patterns.hpp"

namespace crdgate {

std::string extended_policy(const std::string& base_policy, std::span<const Exemption> exemptions,
                            std::span<const std::string> excludes, std::span<const InputError> unchecked) {
  const std::vector<Document> documents = parse_documents(base_policy);
  Value settings = documents.empty() ? Value() : documents.front().value;
  settings.erase("exemptions");
  for (const std::string& pattern : excludes) settings.set("exclude", settings["exclude"]).push(pattern);
  std::string text;
  for (const auto& [key, value] : settings.members())
    text += fmt::format("{}: {}\n", key, printable(to_json(value)));
  for (const InputError& error : unchecked) {
    text += fmt::format("# Unchecked: {}{}{}\n", printable(error.file), error.file.empty() ? "" : ": ",
                        error.cause);
  }
  std::vector<Exemption> all = read_policy(base_policy).exemptions;
  all.insert(all.end(), exemptions.begin(), exemptions.end());
  text += all.empty() ? "exemptions: []\n" : "exemptions:\n";
  for (const Exemption& exemption : all) text += fmt::format("  - {}\n", to_yaml(exemption));
  return text;
}

std::string baseline_policy(const Results& results, Severity least, const std::string& base_policy,
                            std::span<const std::string> excludes) {
  // By CRD, rule, version and file. A CRD's own findings name no file, so that the CRD can move.
  std::map<std::tuple<std::string, std::string_view, std::string, std::string>, std::set<std::string>> fields;
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) {
      if (finding.severity < least || finding.is_suppressed || finding.rule == &not_checked ||
          finding.change != nullptr)
        continue;
      const bool needs_file = checked.is_sample || finding.field.empty();
      fields[{finding.crd, finding.rule->id, finding.version,
              needs_file ? portable_path(results.path_of(checked.file)) : ""}]
          .insert(finding.field);
    }
  }
  std::vector<Exemption> exemptions;
  for (const auto& [key, at] : fields) {
    const auto& [crd, rule, version, file] = key;
    Exemption& exemption =
        exemptions.emplace_back(Exemption{.rules = {std::string(rule)}, .reason = "In the baseline"});
    if (!crd.empty()) exemption.crds = {crd};
    if (!version.empty()) exemption.versions = {version};
    if (!file.empty()) exemption.files = {pattern_for_file(file)};
    if (!at.contains("")) exemption.fields = {at.begin(), at.end()};
  }
  for (const ReportEntry& entry : entries_of(results)) {
    const Finding& finding = entry.finding();
    if (finding.change != nullptr && finding.severity >= least && !finding.is_suppressed)
      exemptions.push_back(exemption_for(entry));
  }
  return (results.is_comparison
              ? "# Keep the line of each change that you make on purpose, and say why in its reason.\n"
              : "# With this policy, only new findings count. Remove each exemption once its fault is fixed.\n") +
         extended_policy(base_policy, exemptions, excludes, results.input_errors);
}

}  // namespace crdgate
