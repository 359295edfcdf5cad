#include "cli/commands/analysis.hpp"

#include "cli/input/files.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/verdict/samples.hpp"
#include "validation/verdict/scan.hpp"

namespace crdgate {

InputOptions AnalysisFlags::input_options(const Policy& policy) const {
  InputOptions options{.excludes = excludes, .render = render, .allow_empty = allow_empty};
  options.excludes.insert(options.excludes.end(), policy.excludes.begin(), policy.excludes.end());
  if (const auto release = target(policy)) options.kube_version = release->str();
  return options;
}

Request request_for(const CrdManifest& manifest, const Crd* stored) {
  return {.stored = stored,
          .proposed = &manifest.crd,
          .origin = {.yaml_warnings = manifest.yaml_warnings,
                     .is_in_crds_folder = manifest.chart_folder == ChartFolder::crds,
                     .conversion_patch = manifest.conversion_patch}};
}

void add_hidden_crds(const Manifests& manifests, const AnalysisOptions& analysis_options, Results& results) {
  for (const ObjectManifest& object : manifests.objects) {
    if (!object.hides_a_crd()) continue;
    Findings findings = SampleChecker(analysis_options)
                            .check_stray(object.document, {}, portable_path(results.path_of(object.file)));
    results.checked.push_back(
        {.name = object.name(), .file = object.file, .is_sample = true, .verdict = {std::move(findings)}});
  }
}

Checked* add_verdict(Request request, const std::string& file, AnalysisOptions analysis_options,
                     Results& results, Findings of_inputs) {
  const Crd& crd = request.crd();
  request.origin.file = portable_path(results.path_of(file));
  analysis_options.lists_all_changes = results.lists_changes;
  try {
    Prepared prepared = prepare(request, analysis_options);
    std::ranges::move(of_inputs, std::back_inserter(prepared.in_context));
    std::vector<ScanResult> scans = scan_objects(*prepared.plan, ScanOptions::of(analysis_options));
    Verdict verdict = conclude(std::move(prepared), std::move(scans), analysis_options);
    return &results.checked.emplace_back(
        Checked{.name = std::string(crd.name), .file = file, .verdict = std::move(verdict)});
  } catch (const LimitExceeded& error) {
    results.input_errors.push_back({file, crd.source.position(), error.what()});
    return nullptr;
  }
}

}  // namespace crdgate
