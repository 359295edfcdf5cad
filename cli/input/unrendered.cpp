#include "cli/input/unrendered.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "cli/input/chart_files.hpp"
#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "cli/input/kustomizations.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

class UnrenderedSearch {
 public:
  UnrenderedSearch(const SourceRoot& root, const Manifests& manifests)
      : root_(root),
        skipped_templates_(manifests.skipped_templates.begin(), manifests.skipped_templates.end()),
        manifests_(manifests),
        kustomizations_(root) {}

  void visit(const std::string& path) {
    const std::string label = root_.source_at(path).label;
    const fs::path file = root_.on_disk(path);
    const bool is_read = manifests_.sources.contains(label) && !skipped_templates_.contains(label);
    kustomizations_.read_above(path);
    visited_.insert(portable_path(path));
    if (is_read) return;
    if (is_packed_subchart(file)) {
      add(UnrenderedFile::Kind::packed_subchart, label, read_file(file));
    } else if (is_rendered_by_helm(file)) {
      const fs::path chart = outermost_chart(chart_of(file));
      add_template(label, charts_.try_emplace(chart, chart).first->second.inputs_of(file));
    } else if (skipped_templates_.contains(label)) {
      add_template(label, manifests_.sources.at(label).bytes);
    }
  }

  std::vector<UnrenderedFile> finish() {
    for (const CrdPatch& patch : kustomizations_.crd_patches()) {
      if (visited_.contains(patch.file) || visited_.contains(patch.kustomization))
        add(UnrenderedFile::Kind::patch, root_.source_at(patch.file).label, patch.content);
    }
    return std::move(found_);
  }

 private:
  void add_template(const std::string& label, std::string inputs) {
    if (mentions_a_crd(inputs)) add(UnrenderedFile::Kind::helm_template, label, std::move(inputs));
  }

  void add(UnrenderedFile::Kind kind, const std::string& label, std::string inputs) {
    // git may write a work tree with other line endings than its revisions have.
    std::erase(inputs, '\r');
    found_.push_back({kind, label, std::move(inputs)});
  }

  const SourceRoot& root_;
  const std::set<std::string> skipped_templates_;
  const Manifests& manifests_;
  Kustomizations kustomizations_;
  std::map<fs::path, ChartFiles> charts_;
  std::set<std::string> visited_;
  std::vector<UnrenderedFile> found_;
};

InputError not_compared(const UnrenderedFile& file, bool has_changed) {
  using enum UnrenderedFile::Kind;
  std::string cause = file.kind == patch             ? "this Kustomize patch applies to a CRD"
                      : file.kind == packed_subchart ? "this packed chart may hold CRDs"
                                                     : "this template makes a CRD";
  if (has_changed) {
    cause += file.kind == helm_template
                 ? ", and it or the values or helpers that it uses differ on the other side"
                 : ", and differs on the other side";
  }
  return {.file = file.label,
          .cause = fmt::format("{}. It was not compared: name the {}'s folder, with --render", cause,
                               file.kind == patch ? "kustomization" : "chart")};
}

/// Paths do not count, so that a chart may move, and `diff OLD NEW` can compare two folders.
std::vector<const UnrenderedFile*> without_equal(const Manifests& side, const Manifests& other_side) {
  std::multiset<std::string_view> others;
  for (const UnrenderedFile& file : other_side.unrendered) others.insert(file.inputs);
  std::vector<const UnrenderedFile*> lone;
  for (const UnrenderedFile& file : side.unrendered) {
    if (!others.extract(file.inputs)) lone.push_back(&file);
  }
  return lone;
}

}  // namespace

std::vector<UnrenderedFile> find_unrendered(std::span<const std::string> paths, const InputOptions& options,
                                            const Manifests& manifests) {
  UnrenderedSearch search(options.root, manifests);
  for (const FoundFile& file : find_files(paths, options, {.other_files = true})) {
    if (!file.is_named && file.error.empty()) search.visit(file.path);
  }
  return search.finish();
}

std::vector<InputError> unrendered_changes(const Manifests& before, const Manifests& after) {
  std::vector<InputError> errors;
  std::set<fs::path> reported_names;
  for (const UnrenderedFile* file : without_equal(after, before)) {
    // `helm dependency build` adds packed subcharts to a work tree, and a new one can only create CRDs.
    if (file->kind == UnrenderedFile::Kind::packed_subchart) continue;
    errors.push_back(not_compared(*file, true));
    reported_names.insert(fs::path(file->label).filename());
  }
  for (const UnrenderedFile* file : without_equal(before, after)) {
    if (!reported_names.contains(fs::path(file->label).filename()))
      errors.push_back(not_compared(*file, true));
  }
  return errors;
}

std::vector<InputError> unrendered_crds(const Manifests& manifests) {
  std::vector<InputError> errors;
  errors.reserve(manifests.unrendered.size());
  for (const UnrenderedFile& file : manifests.unrendered) errors.push_back(not_compared(file, false));
  return errors;
}

}  // namespace crdgate
