#include "cli/input/unrendered.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "cli/input/chart_files.hpp"
#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "cli/input/kustomizations.hpp"
#include "cli/input/kustomize_effects.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/verdict/path_patterns.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

fs::path real_path(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored);
}

/// Of a text with several YAML documents, those with a CRD, and the template actions that come before them.
std::string part_that_makes_crds(std::string_view text) {
  std::string part;
  std::string actions;
  while (!text.empty()) {
    const std::string_view document = text.substr(0, text.find("\n---", 1));
    text.remove_prefix(document.size());
    if (mentions_a_crd(document)) {
      part.append(std::exchange(actions, "")).append(trim(document));
      continue;
    }
    for (const std::string_view line : split(document, '\n')) {
      const auto has = [&](std::string_view opening) { return line.find(opening) != std::string_view::npos; };
      if (has("{{") || has("{%") || has("<%")) actions += line;
    }
  }
  return part;
}

/// Adds the text of each CRD that a value holds, as an object or as YAML in a string.
void collect_wrapped_crds(const Value& value, std::vector<std::string>& crds) {
  if (is_crd(value) && value["spec"].find("names") != nullptr) {
    crds.push_back(to_json(value));
  } else if (mentions_a_crd(value.text()) && value.text().find("plural") != std::string_view::npos) {
    crds.push_back(part_that_makes_crds(value.text()));
  } else {
    for (const Member& member : value.members()) collect_wrapped_crds(member.value, crds);
    for (const Value& item : value.items()) collect_wrapped_crds(item, crds);
  }
}

class UnrenderedSearch {
 public:
  UnrenderedSearch(const InputOptions& options, const Manifests& manifests)
      : options_(options),
        skipped_templates_(manifests.skipped_templates.begin(), manifests.skipped_templates.end()),
        manifests_(manifests) {}

  std::vector<UnrenderedFile> run(std::span<const std::string> paths) && {
    for (const ObjectManifest& object : manifests_.objects) add_wrapper(object);
    const auto is_folder = [&](const std::string& path) {
      std::error_code ignored;
      return fs::is_directory(options_.root.on_disk(path), ignored);
    };
    if (std::ranges::any_of(paths, is_folder)) search_folders(paths);
    return std::move(found_);
  }

 private:
  using enum UnrenderedFile::Kind;

  void search_folders(std::span<const std::string> paths) {
    for (const CrdManifest& manifest : manifests_.crds)
      files_with_crds_.insert(real_path(options_.root.on_disk(manifests_.sources.at(manifest.file).path)));
    for (const bool hidden_files : {false, true}) {
      is_hidden_ = hidden_files;
      for (const std::string& path : paths) {
        for (const FoundFile& file :
             find_files({&path, 1}, options_, {.other_files = true, .hidden_files = hidden_files})) {
          const bool is_new = visited_.insert(real_path(options_.root.on_disk(file.path))).second;
          if (is_new && !file.is_named && file.error.empty()) visit(file.path, path);
        }
      }
    }
  }

  void visit(const std::string& path, const std::string& searched_folder) {
    const std::string label = options_.root.source_at(path).label;
    const fs::path file = options_.root.on_disk(path);
    const bool is_skipped_template = skipped_templates_.contains(label);
    if (is_kustomization_file(file)) {
      add_kustomization(label, file, fs::path(path).lexically_relative(searched_folder).parent_path());
    } else if (file.filename() == "Chart.yaml") {
      for (std::string& dependency : remote_dependencies(file))
        add(remote_subchart, label, std::move(dependency));
      if (has_crd_below(file.parent_path() / "templates") && may_be_disabled_subchart(file))
        add(disabled_subchart, label, read_chart_metadata(file.parent_path()).name);
    } else if (manifests_.sources.contains(label) && !is_skipped_template) {
      if (files_with_crds_.contains(real_path(file)) && may_be_helmignored(file))
        add(helmignored, label, file.filename());
      if (!files_with_crds_.contains(real_path(file))) add_settings(manifests_.sources.at(label));
    } else if (is_packed_subchart(file)) {
      add(packed_subchart, label, read_file(file));
    } else if (is_rendered_by_helm(file)) {
      const fs::path chart = outermost_chart(chart_of(file));
      add_template(label, charts_.try_emplace(chart, chart).first->second.inputs_of(file),
                   read_chart_metadata(chart).name);
    } else if (std::error_code ignored;
               has_template_extension(file) && !is_skipped_template && fs::exists(file, ignored)) {
      if (std::string part = part_that_makes_crds(read_file(file)); !part.empty())
        add(other_template, label, std::move(part));
    } else if (is_skipped_template ||
               (is_hidden_ && has_manifest_extension(file) && fs::exists(file, ignored))) {
      add_template(label, read_file(file));
    }
  }

  bool has_crd_below(const fs::path& folder) const {
    const std::string real = real_path(folder);
    return std::ranges::any_of(files_with_crds_,
                               [&](const fs::path& file) { return is_at_or_below(file.native(), real); });
  }

  void add_wrapper(const ObjectManifest& object) {
    // A patch of a kustomization is judged with that.
    if (is_kustomization_file(manifests_.sources.at(object.file).path)) return;
    std::vector<std::string> crds;
    collect_wrapped_crds(object.document.value, crds);
    if (object.group_and_kind().second == "Secret") {
      for (const Member& entry : object.document.value["data"].members())
        collect_wrapped_crds(from_base64(entry.value.text()).value_or(""), crds);
    }
    for (const std::string& crd : crds) {
      // An OpenShift Template fills its parameters in.
      const std::string parameters =
          crd.find("${") != std::string::npos ? to_json(object.document.value["parameters"]) : "";
      add(wrapper, object.file, fmt::format("{} {} {}", object.group_and_kind().second, crd, parameters));
    }
  }

  /// A document with no kind, such as a chart's values, can hold a CRD too.
  void add_settings(const SourceFile& source) {
    if (!mentions_a_crd(source.bytes)) return;
    std::vector<std::string> crds;
    try {
      for (const Document& document : parse_documents(source.bytes, file_limits)) {
        if (document.value["kind"].is_null()) collect_wrapped_crds(document.value, crds);
      }
    } catch (const ParseError&) {
      // Reading the file as a manifest has reported that.
      return;
    }
    for (std::string& crd : crds) add(wrapper, source.label, std::move(crd));
  }

  /// Each kustomization is an installation of its own, so its `place` in the searched folder is a part of its
  /// inputs.
  void add_kustomization(const std::string& label, const fs::path& file, const std::string& place) {
    const KustomizeEffects effects = effects_of_kustomization(file);
    if (!effects.edits.empty()) add(kustomize_edit, label, place + effects.edits);
    for (const std::string& source : effects.unread_sources) add(kustomize_source, label, place + source);
    for (const auto& [name, crd_file, content] : effects.crds) {
      // A file that was read is compared like any other, so only its path matters here.
      const bool is_read = files_with_crds_.contains(real_path(crd_file));
      const std::string origin =
          is_read ? crd_file.lexically_relative(file.parent_path().lexically_normal()).string() : content;
      add(is_read ? kustomize_resource : kustomize_source, label,
          fmt::format("{} {} {}", place, name, origin), is_read ? name : "");
    }
  }

  /// A template that moves to another chart leaves its release, so the chart is one of its inputs.
  void add_template(const std::string& label, const std::string& inputs, const std::string& chart = {}) {
    if (mentions_a_crd(inputs)) add(helm_template, label, chart + inputs, chart);
  }

  void add(UnrenderedFile::Kind kind, const std::string& label, std::string inputs,
           std::string subject = {}) {
    // git may write a work tree with other line endings than its revisions have.
    std::erase(inputs, '\r');
    found_.push_back({is_hidden_ ? hidden : kind, label, std::move(inputs), std::move(subject)});
  }

  const InputOptions& options_;
  const std::set<std::string> skipped_templates_;
  const Manifests& manifests_;
  std::set<fs::path> files_with_crds_;
  std::map<fs::path, ChartFiles> charts_;
  std::set<fs::path> visited_;
  bool is_hidden_ = false;
  std::vector<UnrenderedFile> found_;
};

/// What the file is, and what to do so that it is compared.
std::pair<std::string, std::string_view> describe_unrendered(const UnrenderedFile& file) {
  constexpr std::string_view render_chart = "name the chart's folder, with --render";
  constexpr std::string_view render_kustomization = "name the kustomization's folder, with --render";
  constexpr std::string_view compare_output =
      "compare the CRDs that are made from it, and leave it out with --exclude";
  using enum UnrenderedFile::Kind;
  switch (file.kind) {
    case helm_template:
      return {"this template makes a CRD, from the values and helpers that it uses", render_chart};
    case other_template: return {"another tool makes a CRD from this file", compare_output};
    case wrapper: return {"this file holds a CRD inside something else", compare_output};
    case packed_subchart: return {"this packed chart may hold CRDs", render_chart};
    case remote_subchart: return {"this chart has a dependency that may hold CRDs", render_chart};
    case helmignored: return {"the chart's .helmignore may leave out this file with a CRD", render_chart};
    case disabled_subchart:
      return {"the parent chart's values may switch off this subchart, which has a CRD", render_chart};
    case kustomize_edit:
      return {"this kustomization has patches, replacements or transformers that may change a CRD",
              render_kustomization};
    case kustomize_resource:
      return {"this kustomization includes a file with the CRD " + quote(file.subject), render_kustomization};
    case kustomize_source:
      return {"this kustomization may take CRDs from something that was not read", render_kustomization};
    case hidden: break;
  }
  return {"this file makes a CRD, but is skipped for the dot at the start of a name in its path",
          "name the hidden file or folder too, or leave it out with --exclude"};
}

/// One error for each file, however many of its parts are given.
std::vector<InputError> not_compared(const std::vector<const UnrenderedFile*>& files,
                                     std::string_view difference) {
  std::vector<InputError> errors;
  std::set<std::string_view> reported;
  for (const UnrenderedFile* file : files) {
    if (!reported.insert(file->label).second) continue;
    const auto [what, fix] = describe_unrendered(*file);
    errors.push_back(
        {.file = file->label, .cause = fmt::format("{}{}. It was not compared: {}", what, difference, fix)});
  }
  return errors;
}

/// Labels do not count, so that a chart may move, and `diff OLD NEW` can compare two folders.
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
  return UnrenderedSearch(options, manifests).run(paths);
}

std::vector<InputError> unrendered_changes(const Manifests& before, const Manifests& after) {
  using enum UnrenderedFile::Kind;
  std::vector<const UnrenderedFile*> changed = without_equal(after, before);
  // Anything else that is new can only create CRDs, and tools put packed subcharts and hidden folders into a
  // work tree.
  std::erase_if(changed, [](const UnrenderedFile* file) {
    return file->kind != helm_template && file->kind != helmignored && file->kind != disabled_subchart &&
           file->kind != kustomize_edit;
  });
  std::set<fs::path> changed_names;
  for (const UnrenderedFile* file : changed) changed_names.insert(fs::path(file->label).filename());
  std::set<std::string_view> new_crds;
  for (const CrdManifest& manifest : after.crds) new_crds.insert(manifest.crd.name);
  for (const UnrenderedFile* file : without_equal(before, after)) {
    // A CRD that is in no file any more is judged as a deletion.
    const bool is_deleted = file->kind == kustomize_resource && !new_crds.contains(file->subject);
    if (!is_deleted && file->kind != disabled_subchart &&
        !changed_names.contains(fs::path(file->label).filename()))
      changed.push_back(file);
  }
  return not_compared(changed, "; that differs on the other side");
}

std::vector<InputError> unrendered_crds(const Manifests& manifests) {
  std::vector<const UnrenderedFile*> files;
  for (const UnrenderedFile& file : manifests.unrendered) {
    using enum UnrenderedFile::Kind;
    if (file.kind != kustomize_resource && file.kind != disabled_subchart) files.push_back(&file);
  }
  return not_compared(files, "");
}

}  // namespace crdgate
