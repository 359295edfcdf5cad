#include "cli/input/read_manifests.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "cli/input/chart_files.hpp"
#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "cli/input/git.hpp"
#include "cli/input/helm_output.hpp"
#include "cli/input/kustomizations.hpp"
#include "cli/input/render.hpp"
#include "cli/input/unrendered.hpp"
#include "system/huge_pages.hpp"
#include "system/parallel.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// For a file that cannot be parsed. One that is not text may be an encrypted manifest.
bool is_plainly_no_manifest(const SourceFile& source) {
  const std::string text = "\n" + source.bytes;
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  return !has({"\0", 1}) && !has("apiVersion") && !has("\nkind:") && !has("\nmetadata:") && !has("\nspec:") &&
         !has(lfs_pointer_start) && !mentions_a_crd(text) && !is_kustomization_file(source.path);
}

/// A CRD that some kustomization takes from another file is not left out.
void note_omitted_crds(std::span<const FoundFile> files, std::span<Manifests> of_files,
                       const Kustomizations& kustomizations) {
  const auto folder_of = [&](std::size_t i) { return std::filesystem::path(files[i].path).parent_path(); };
  std::map<std::filesystem::path, std::string> by_folder;
  std::set<std::string_view> included;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string label = of_files[i].crds.empty() ? "" : kustomizations.including(files[i].path);
    if (label.empty()) continue;
    by_folder.emplace(folder_of(i), label);
    for (const CrdManifest& manifest : of_files[i].crds) included.insert(manifest.crd.name);
  }
  for (std::size_t i = 0; i < files.size() && !by_folder.empty(); ++i) {
    const auto kustomization = by_folder.find(folder_of(i));
    for (CrdManifest& manifest : of_files[i].crds) {
      if (kustomization != by_folder.end() && !included.contains(manifest.crd.name))
        manifest.omitted_by = kustomization->second;
    }
  }
}

Manifests read_found_file(const FoundFile& file, const SourceRoot& root,
                          const Kustomizations& kustomizations) {
  Manifests manifests;
  const bool is_piped = file.path == "-";
  SourceFile blank =
      is_piped ? SourceFile{.label = std::string(standard_input_name)} : root.source_at(file.path);
  const std::string label = blank.label;
  SourceFile& source = manifests.sources[label] = std::move(blank);
  if (!file.is_named && kustomizations.lists_as_patch(file.path)) {
    manifests.skipped_patches = {label};
    return manifests;
  }
  const std::filesystem::path on_disk = root.on_disk(file.path);
  if (!is_small_file(on_disk)) {
    thread_local const HugePageHeap heap;
  }
  try {
    if (!file.error.empty()) throw FileError(label, {}, file.error);
    source.bytes = read_file(is_piped ? file.path : on_disk.string());
  } catch (const FileError& error) {
    manifests.add_error({.file = label, .cause = error.cause});
    return manifests;
  }
  if (std::optional<Manifests> of_release = read_helm_output(source)) return std::move(*of_release);

  const ChartFolder chart_folder = is_piped ? ChartFolder::none : chart_folder_of(on_disk);
  const ChartMetadata chart = is_piped ? ChartMetadata() : installed_chart_of(on_disk);
  if (!chart.name.empty()) manifests.charts[chart.name] = chart.dependencies;
  if (!file.is_named && chart_folder == ChartFolder::templates &&
      source.bytes.find("{{") != std::string::npos) {
    manifests.skipped_templates = {label};
    return manifests;
  }
  // Helm does not render what is in crds/.
  manifests.parse(source, {.skips_template = !file.is_named && chart_folder != ChartFolder::crds});
  if (!file.is_named && !manifests.complete && chart_folder != ChartFolder::crds &&
      is_plainly_no_manifest(source))
    return {.sources = std::move(manifests.sources)};
  if (!file.is_named && !manifests.crds.empty() &&
      std::ranges::all_of(manifests.crds, &CrdManifest::is_fragment) &&
      kustomizations.may_be_patch(file.path)) {
    return {.sources = std::move(manifests.sources), .skipped_patches = {label}};
  }
  const bool is_installed_by_helm = chart_folder == ChartFolder::crds ||
                                    (chart_folder == ChartFolder::templates && is_rendered_by_helm(on_disk));
  for (CrdManifest& manifest : manifests.crds) {
    if (is_installed_by_helm) {
      manifest.chart_folder = chart_folder;
      manifest.chart = chart.name;
    }
    if (!is_piped) manifest.conversion_patch = kustomizations.conversion_patch_for(manifest.crd.name);
  }
  return manifests;
}

}  // namespace

Manifests read_manifests(std::span<const std::string> paths, const InputOptions& options) {
  Manifests manifests;
  std::vector<std::string> plain;
  for (const std::string& path : paths) {
    if (options.render.enabled && !options.helm_release.empty() && is_chart_reference(path)) {
      manifests.append(preview_helm_release(path, options));
    } else if (options.render.enabled && is_renderable(path, options.root)) {
      manifests.append(render(path, options));
    } else {
      plain.push_back(path);
    }
  }
  const std::vector<FoundFile> files = find_files(plain, options);
  Kustomizations kustomizations(options.root);
  for (const FoundFile& file : files) {
    if (file.path != "-") kustomizations.read_above(file.path);
  }
  std::vector<Manifests> of_files(files.size());
  for_each_in_parallel(files.size(), [&](std::size_t i) {
    of_files[i] = read_found_file(files[i], options.root, kustomizations);
  });
  note_omitted_crds(files, of_files, kustomizations);
  for (Manifests& of_file : of_files) manifests.append(std::move(of_file));
  if (options.finds_unrendered) manifests.unrendered = find_unrendered(plain, options, manifests);
  return manifests;
}

Manifests read_omitted_crds(const Manifests& rendered, InputOptions options) {
  std::set<std::string_view> names;
  std::set<std::string> folders;
  for (const CrdManifest& manifest : rendered.crds) {
    if (manifest.chart_folder != ChartFolder::none) continue;
    names.insert(manifest.crd.name);
    const auto source = rendered.sources.find(manifest.file);
    if (source != rendered.sources.end() && !source->second.path.empty())
      folders.insert(portable_path(std::filesystem::path(source->second.path) / ".."));
  }
  options.render.enabled = false;
  Manifests beside = read_manifests(std::vector(folders.begin(), folders.end()), options);
  std::erase_if(beside.crds, [&](const CrdManifest& manifest) {
    return manifest.omitted_by.empty() || names.contains(manifest.crd.name);
  });
  return {.crds = std::move(beside.crds), .sources = std::move(beside.sources)};
}

void require_a_crd(Manifests& manifests, std::span<const std::string> paths) {
  if (!manifests.crds.empty() || !manifests.complete ||
      std::ranges::any_of(manifests.objects, &ObjectManifest::hides_a_crd))
    return;
  std::vector<std::string> names;
  for (const std::string& path : paths) names.push_back(path == "-" ? "standard input" : printable(path));
  const char* hint =
      std::ranges::count(paths, "-") != 0    ? " (helm template leaves out crds/ without --include-crds)"
      : !manifests.skipped_templates.empty() ? ", outside templates; name the chart's folder, with --render"
                                             : "";
  manifests.add_error(
      {.cause = fmt::format("no CustomResourceDefinition in {}{}", list_some(names, 5), hint)});
}

Manifests read_crd_manifests(std::span<const std::string> paths, const InputOptions& options) {
  Manifests manifests = read_manifests(paths, options);
  if (!options.allow_empty) require_a_crd(manifests, paths);
  return manifests;
}

Manifests read_schema_manifests(std::span<const std::string> paths, InputOptions options) {
  options.excludes.clear();
  options.allow_empty = false;
  return read_crd_manifests(paths, options);
}

}  // namespace crdgate
