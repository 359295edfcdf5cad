#include "cli/commands/check.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "cli/commands/check_resources.hpp"
#include "cli/commands/copies.hpp"
#include "cli/commands/helm_release_size.hpp"
#include "cli/commands/policy_file.hpp"
#include "cli/input/file_sources.hpp"
#include "cli/input/files.hpp"
#include "cli/input/read_manifests.hpp"
#include "cli/report/error_folders.hpp"
#include "validation/document/text.hpp"
#include "validation/rules/bundles.hpp"
#include "validation/rules/helm.hpp"
#include "validation/verdict/settle.hpp"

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
  std::vector<const Value*> certificates;
  for (const ObjectManifest& object : manifests.objects) {
    const auto [group, kind] = object.group_and_kind();
    if (group == "cert-manager.io" && kind == "Certificate") certificates.push_back(&object.document.value);
  }
  for (const CrdManifest& manifest : manifests.crds) {
    Copies& copies = checked[manifest.crd.name];
    const auto twin =
        std::ranges::find_if(copies, [&](const CrdManifest* copy) { return has_same_spec(*copy, manifest); });
    const bool has_twin = twin != copies.end();
    if (has_twin && manifest.yaml_warnings.empty() && manifest.omitted_by.empty() &&
        (*twin)->crd.metadata() == manifest.crd.metadata())
      continue;
    FindingSink of_inputs(manifest.crd.name);
    if (!has_twin && !copies.empty())
      flag_differing_copy(manifest.crd, location_of(*copies.front()), of_inputs);
    check_ca_injection(manifest.crd, certificates, of_inputs);
    if (!manifest.omitted_by.empty()) flag_omission_from(manifest.omitted_by, manifest.crd, of_inputs);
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

/// No cluster gets them, so their omission is all that is reported.
void add_omitted_crds(Manifests omitted, const AnalysisOptions& analysis_options, Results& results) {
  results.take_sources_and_errors(omitted);
  for (const CrdManifest& manifest : omitted.crds) {
    FindingSink sink(manifest.crd.name);
    flag_omission_from(manifest.omitted_by, manifest.crd, sink);
    Request request = request_for(manifest);
    request.origin.file = portable_path(results.path_of(manifest.file));
    results.checked.push_back({.name = std::string(manifest.crd.name),
                               .file = manifest.file,
                               .verdict = settle(sink.take(), request, {analysis_options, false})});
  }
}

/// `--crds` may name a folder inside the inputs, whose CRDs are then not judged either.
void leave_out_schemas(Manifests& manifests, const Manifests& schemas) {
  const auto real_path = [](const Manifests& from, const CrdManifest& manifest) {
    std::error_code ignored;
    const auto source = from.sources.find(manifest.file);
    return source != from.sources.end() ? std::filesystem::canonical(source->second.path, ignored)
                                        : std::filesystem::path();
  };
  std::set<std::filesystem::path> files;
  for (const CrdManifest& manifest : schemas.crds) files.insert(real_path(schemas, manifest));
  files.erase(std::filesystem::path());
  std::erase_if(manifests.crds,
                [&](const CrdManifest& manifest) { return files.contains(real_path(manifests, manifest)); });
}

Results check_inputs(const CheckOptions& options, const Policy& policy) {
  const InputOptions input_options = options.input_options(policy);
  AnalysisOptions analysis_options = options.analysis_options(policy);
  const bool has_schema_source = options.reads_cluster || !options.crd_paths.empty();
  Manifests manifests = has_schema_source ? read_manifests(options.paths, input_options)
                                          : read_crd_manifests(options.paths, input_options);
  std::optional<Manifests> schemas;
  std::optional<ResourceCluster> cluster;
  if (options.reads_cluster) {
    analysis_options.cluster = cluster.emplace(options).release();
  } else if (has_schema_source) {
    leave_out_schemas(manifests, schemas.emplace(read_schema_manifests(options.crd_paths, input_options)));
  }

  Manifests omitted = options.render.enabled ? read_omitted_crds(manifests, input_options) : Manifests();

  Results results;
  results.note_skipped_files(manifests);
  results.take_sources_and_errors(manifests);
  if (schemas) results.take_sources_and_errors(*schemas);
  check_crds(manifests, analysis_options, results);
  add_omitted_crds(std::move(omitted), analysis_options, results);
  check_resources(manifests, {schemas ? &*schemas : nullptr, cluster ? &*cluster : nullptr}, analysis_options,
                  results);
  // A wrong path must not look like a pass.
  if (has_schema_source && !options.allow_empty && manifests.crds.empty() &&
      results.resources->checked == 0 && results.input_errors.empty()) {
    results.input_errors.push_back(
        {.cause = fmt::format("nothing was checked: there is no CRD in {}, and no resource of a CRD in {}",
                              printable(list_some(options.paths, 5)), cluster ? "the cluster" : "--crds")});
  }
  return results;
}

}  // namespace

ExitStatus run_check(const CheckOptions& options) {
  const PolicyFile policy_file(options.policy_file);
  Results results = check_inputs(options, policy_file.policy);
  results.note_unknown_release(options.target(policy_file.policy));
  note_folders_with_errors(results);
  return report_or_emit_policy(std::move(results), options, policy_file);
}

}  // namespace crdgate
