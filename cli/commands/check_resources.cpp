#include "cli/commands/check_resources.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "cli/commands/copies.hpp"
#include "cli/input/files.hpp"
#include "validation/document/text.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/rules/built_in_names.hpp"
#include "validation/verdict/samples.hpp"

namespace crdgate {
namespace {

/// Kustomize, the kubelet and others read their settings from files in the groups `*.config.k8s.io`.
bool is_custom_group(std::string_view group) {
  return group.find('.') != std::string_view::npos && built_in_group_named(group) == nullptr &&
         !group.ends_with(".config.k8s.io");
}

/// Its `apiVersion` is missing or has no group, although the core group has no such kind.
bool lacks_its_group(const ObjectManifest& resource) {
  constexpr auto core_kinds = std::to_array<std::string_view>(
      {"Binding", "ConfigMap", "Endpoints", "Event", "LimitRange", "Namespace", "Node", "PersistentVolume",
       "PersistentVolumeClaim", "Pod", "PodTemplate", "ReplicationController", "ResourceQuota", "Secret",
       "Service", "ServiceAccount"});
  const auto [group, kind] = resource.group_and_kind();
  return group.empty() && resource.document.value["metadata"].is_object() &&
         std::ranges::count(core_kinds, kind) == 0;
}

Severity worst_of(const Findings& findings) {
  return findings.empty() ? Severity::off : findings.front().severity;
}

class ResourceChecker {
 public:
  ResourceChecker(const Manifests& manifests, SchemaSources schemas, const AnalysisOptions& options,
                  ResourceCounts& counts)
      : options_(options), checker_(options_), cluster_(schemas.cluster), counts_(counts) {
    add_crds(manifests);
    if (schemas.files != nullptr) add_crds(*schemas.files);
  }

  /// Nothing for an object that has no CRD, and no fault that shows without one.
  std::optional<Findings> check(const ObjectManifest& resource, const std::string& path) {
    const auto [group, kind] = resource.group_and_kind();
    const Crd* installed = cluster_ != nullptr ? cluster_->crd_of(group, kind) : nullptr;
    const auto copies = by_kind_.find({group, kind});
    if (copies == by_kind_.end() && installed == nullptr) {
      if (is_custom_group(group) || lacks_its_group(resource))
        ++counts_.without_crd[{std::string(group), std::string(kind)}];
      Findings findings = checker_.check_stray(resource.document, crds_, path);
      return findings.empty() ? std::nullopt : std::optional(std::move(findings));
    }
    const std::optional<Value> stored =
        installed != nullptr ? cluster_->stored_form_of(resource.document.value, *installed) : std::nullopt;
    const Value* old = stored ? &*stored : nullptr;
    Findings findings = copies != by_kind_.end() ? check_against_best(resource, copies->second, path, old)
                                                 : checker_.check(resource.document, *installed, path, old);
    ++counts_.checked;
    if (stored) ++counts_.updates;
    return findings;
  }

 private:
  using GroupAndKind = std::pair<std::string_view, std::string_view>;

  /// Leaves out the kinds that are known already.
  void add_crds(const Manifests& manifests) {
    std::map<GroupAndKind, Copies> added;
    for (const auto& [name, copies] : copies_by_name(manifests)) {
      for (const CrdManifest* copy : distinct_copies(copies)) {
        if (copy->crd.group.empty()) continue;
        Copies& of_kind = added[{copy->crd.group, copy->crd.names.kind}];
        if (of_kind.empty()) crds_.push_back(&copy->crd);
        of_kind.push_back(copy);
      }
    }
    by_kind_.merge(added);
  }

  /// Nothing tells which copy of its CRD a resource is meant for. It is the first, unless another suits it
  /// better.
  Findings check_against_best(const ObjectManifest& resource, const Copies& copies, const std::string& path,
                              const Value* stored) {
    std::optional<Findings> best;
    for (const CrdManifest* copy : copies) {
      Findings findings = checker_.check(resource.document, copy->crd, path, stored);
      if (best && worst_of(findings) >= worst_of(*best)) continue;
      for (Finding& finding : findings) {
        if (finding.rule_position.line == 0) continue;
        finding.fix += fmt::format(" The rule is at {}.", format_location(copy->file, finding.rule_position));
      }
      best = std::move(findings);
      if (best->empty()) break;
    }
    return std::move(*best);
  }

  AnalysisOptions options_;
  SampleChecker checker_;
  ResourceCluster* cluster_;
  ResourceCounts& counts_;
  std::map<GroupAndKind, Copies> by_kind_;
  std::vector<const Crd*> crds_;
};

std::string note_on_kinds_without_crd(const ResourceCounts& counts, bool reads_cluster) {
  std::vector<std::string> kinds;
  std::size_t total = 0;
  for (const auto& [kind, count] : counts.without_crd) {
    kinds.push_back(printable(
        fmt::format("{}{} ({})", kind.second,
                    kind.first.empty() ? " with no group in its apiVersion" : "." + kind.first, count)));
    total += count;
  }
  return fmt::format("{} had no CRD, and {} not checked: {}. {}", count_of(total, "custom resource"),
                     total == 1 ? "was" : "were", list_some(kinds, 100),
                     reads_cluster
                         ? "Install the CRDs, or add them to the inputs"
                         : "Name the CRDs with --crds PATH, or take them from a cluster with --cluster");
}

void note_differing_copies(const Manifests& schemas, Results& results) {
  std::vector<std::string> names;
  for (const auto& [name, copies] : copies_by_name(schemas)) {
    if (distinct_copies(copies).size() > 1) names.push_back(printable(name));
  }
  if (names.empty()) return;
  results.notes.push_back(fmt::format(
      "--crds has differing copies of {}. A resource passes if it suits any copy, so name only the one that is installed",
      list_some(names, 5)));
}

}  // namespace

void check_resources(const Manifests& manifests, SchemaSources schemas, const AnalysisOptions& options,
                     Results& results) {
  ResourceCounts& counts = results.resources.emplace();
  counts.has_schema_source = schemas.files != nullptr || schemas.cluster != nullptr;
  ResourceChecker checker(manifests, schemas, options, counts);
  for (const ObjectManifest& resource : manifests.objects) {
    const Position position = resource.document.value.position;
    try {
      if (auto findings = checker.check(resource, portable_path(results.path_of(resource.file)))) {
        results.checked.push_back({.name = resource.name(),
                                   .file = resource.file,
                                   .is_sample = true,
                                   .verdict = {std::move(*findings)}});
      }
    } catch (const LimitExceeded& error) {
      results.input_errors.push_back({resource.file, position, error.what()});
    } catch (const ClusterError& error) {
      // A cluster that does not answer would take a timeout for each resource.
      const bool goes_on = error.kind == ClusterError::Kind::refused || error.past_limit;
      results.input_errors.push_back(
          {resource.file, position,
           fmt::format("{}{} not checked: {}", printable(resource.name()),
                       goes_on ? " was" : " and the resources after it were", error.what())});
      if (!goes_on) break;
    }
  }
  if (schemas.files != nullptr) note_differing_copies(*schemas.files, results);
  if (!counts.without_crd.empty())
    results.notes.push_back(note_on_kinds_without_crd(counts, schemas.cluster != nullptr));
}

}  // namespace crdgate
