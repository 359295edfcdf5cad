#include "cli/commands/check.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "cli/commands/copies.hpp"
#include "cli/commands/helm_release_size.hpp"
#include "cli/input/file_sources.hpp"
#include "cli/input/files.hpp"
#include "cli/input/read_manifests.hpp"
#include "cli/report/baseline.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/terminal.hpp"
#include "validation/document/text.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/rules/bundles.hpp"
#include "validation/verdict/samples.hpp"

namespace crdgate {
namespace {

bool is_about_spec(const Finding& finding) {
  return finding.field.starts_with('.') || finding.field.starts_with("spec");
}

void check_crds(const Manifests& manifests, AnalysisOptions analysis_options, Results& results) {
  // As if they were applied in this order: a CRD conflicts with the names of those before it.
  FileCrds earlier(manifests);
  analysis_options.installed = &earlier;
  std::map<std::string_view, Copies> checked;
  bool overflows = analysis_options.wants_info && overflows_helm_release(manifests, results.sources);
  for (const CrdManifest& manifest : manifests.crds) {
    Copies& copies = checked[manifest.crd.name];
    const auto twin =
        std::ranges::find_if(copies, [&](const CrdManifest* copy) { return has_same_spec(*copy, manifest); });
    const bool has_twin = twin != copies.end();
    if (has_twin && manifest.yaml_warnings.empty() && (*twin)->crd.metadata() == manifest.crd.metadata())
      continue;
    FindingSink of_inputs(manifest.crd.name);
    if (!has_twin && !copies.empty())
      flag_differing_copy(manifest.crd, location_of(*copies.front()), of_inputs);
    if (overflows) flag_helm_release_size(manifest.crd, of_inputs);
    overflows = false;
    Checked* added =
        add_verdict(request_for(manifest), manifest.file, analysis_options, results, of_inputs.take());
    if (has_twin && added != nullptr) {
      std::erase_if(added->verdict.findings, is_about_spec);
      if (added->verdict.findings.empty()) results.checked.pop_back();
    }
    earlier.install(manifest.crd);
    copies.push_back(&manifest);
  }
}

class Samples {
 public:
  Samples(const Manifests& manifests, const AnalysisOptions& options)
      : options_(options), checker_(options_) {
    for (const auto& [name, copies] : copies_by_name(manifests)) {
      for (const CrdManifest* copy : distinct_copies(copies)) {
        if (copy->crd.group.empty()) continue;
        Copies& of_kind = by_kind_[{copy->crd.group, copy->crd.names.kind}];
        if (of_kind.empty()) crds_.push_back(&copy->crd);
        of_kind.push_back(copy);
      }
    }
  }

  /// Nothing for an object that is of no CRD among the inputs, and has no fault that shows without one.
  std::optional<Findings> check(const ObjectManifest& sample, const std::string& path) {
    const auto copies = by_kind_.find(sample.group_and_kind());
    if (copies == by_kind_.end()) {
      Findings findings = checker_.check_stray(sample.document, crds_, path);
      return findings.empty() ? std::nullopt : std::optional(std::move(findings));
    }
    // Nothing tells which copy of its CRD a sample is meant for. It is the first, unless another suits it
    // better.
    std::optional<Findings> best;
    for (const CrdManifest* copy : copies->second) {
      Findings findings = checker_.check(sample.document, copy->crd, path);
      if (best && worst_of(findings) >= worst_of(*best)) continue;
      for (Finding& finding : findings) {
        if (finding.rule_position.line == 0) continue;
        finding.fix += fmt::format(" The rule is at {}.", format_location(copy->file, finding.rule_position));
      }
      best = std::move(findings);
      if (best->empty()) break;
    }
    return best;
  }

 private:
  static Severity worst_of(const Findings& findings) {
    return findings.empty() ? Severity::off : findings.front().severity;
  }

  AnalysisOptions options_;
  SampleChecker checker_;
  std::map<std::pair<std::string_view, std::string_view>, Copies> by_kind_;
  std::vector<const Crd*> crds_;
};

void check_samples(const Manifests& manifests, const AnalysisOptions& analysis_options, Results& results) {
  Samples samples(manifests, analysis_options);
  for (const ObjectManifest& sample : manifests.objects) {
    try {
      if (auto findings = samples.check(sample, portable_path(results.path_of(sample.file)))) {
        results.checked.push_back({.name = sample.name(),
                                   .file = sample.file,
                                   .is_sample = true,
                                   .verdict = {std::move(*findings)}});
      }
    } catch (const LimitExceeded& error) {
      results.input_errors.push_back({sample.file, sample.document.value.position, error.what()});
    }
  }
}

}  // namespace

ExitStatus run_check(const CheckOptions& options) {
  const std::string policy_text = options.policy_file.empty() ? "" : read_file(options.policy_file);
  const Policy policy = parse_policy_file(policy_text, options.policy_file);
  Results results;
  Manifests manifests = read_crd_manifests(options.paths, options.input_options(policy));
  results.note_skipped_files(manifests);
  results.take_sources_and_errors(manifests);
  check_crds(manifests, options.analysis_options(policy), results);
  check_samples(manifests, options.analysis_options(policy), results);
  if (!options.emit_policy) return print_report(std::move(results), options.report);

  std::fputs(input_errors_text(results, supports_colour(stderr)).c_str(), stderr);
  write_stdout(baseline_policy(results, std::min(options.report.fail_on, Severity::warning), policy_text,
                               options.excludes));
  return results.input_errors.empty() ? ExitStatus::success : ExitStatus::could_not_check;
}

}  // namespace crdgate
