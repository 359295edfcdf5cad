#include "cli/input/render.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/input/kustomizations.hpp"
#include "cli/input/source_positions.hpp"
#include "system/subprocess.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

/// An absolute path cannot be taken for a flag, or for the name of a remote chart.
std::string as_argument(const fs::path& path) {
  return fs::absolute(path).lexically_normal();
}

ProgramOutput run_kustomize(const fs::path& folder) {
  try {
    return run_program({"kustomize", "build", as_argument(folder)});
  } catch (const ProgramNotFound&) {
    try {
      return run_program({"kubectl", "kustomize", as_argument(folder)});
    } catch (const ProgramNotFound&) {
      throw ProgramNotFound("neither kustomize nor kubectl is on the PATH");
    }
  }
}

ProgramOutput run_helm(const fs::path& folder, const InputOptions& options) {
  std::vector<std::string> words{"helm", "template", "--include-crds"};
  if (!options.kube_version.empty()) words.push_back("--kube-version=" + options.kube_version);
  for (const std::string& file : options.render.values_files) {
    // A revision is rendered with its own copy of the file, if it has one.
    std::error_code ignored;
    const fs::path own = options.root.on_disk(portable_path(file));
    words.push_back(
        helm_values_flag(!options.root.folder.empty() && fs::exists(own, ignored) ? own.string() : file));
  }
  for (const std::string& setting : options.render.settings) words.push_back("--set=" + setting);
  words.push_back(as_argument(folder));
  return run_program(std::move(words));
}

std::optional<SourceFile> try_to_read(const std::string& path, const SourceRoot& root) {
  SourceFile source = root.source_at(portable_path(path));
  try {
    source.bytes = read_file(root.on_disk(path));
  } catch (const FileError&) {
    return std::nullopt;
  }
  return source;
}

Relocate to_resources(const fs::path& folder, const SourceRoot& root, SourceFiles& sources) {
  using Identity = std::pair<std::string, std::string>;
  const auto identity_of = [](const Value& object) {
    return Identity(object["kind"].text(), object["metadata"]["name"].text());
  };
  Kustomizations kustomizations(root);
  kustomizations.read_with_includes(folder);
  auto originals = std::make_shared<std::map<Identity, std::pair<std::string, Value>>>();
  for (const std::string& file : kustomizations.resource_files()) {
    const std::optional<SourceFile> source = try_to_read(file, root);
    if (!source) continue;
    try {
      for (Document& document : parse_documents(source->bytes)) {
        const Identity identity = identity_of(document.value);
        originals->try_emplace(identity, source->label, std::move(document.value));
      }
    } catch (const ParseError&) {
      // Kustomize has read it, so its manifests are checked all the same, at their place in the output.
      continue;
    }
    sources.try_emplace(source->label, *source);
  }
  return [originals, identity_of](Document& document) {
    const auto found = originals->find(identity_of(document.value));
    if (found == originals->end()) return std::string();
    move_positions_to_original(document, found->second.second);
    return found->second.first;
  };
}

/// A report may be posted where a password must not be. So any value but a switch becomes a shell variable,
/// and the pasted command stops with a message until that is set.
std::string setting_as_word(std::string_view setting, std::size_t number) {
  const std::string_view value = setting.substr(std::min(setting.find('='), setting.size()));
  if (value == "=true" || value == "=false" || value == "=null") return shell_word(printable(setting));
  return fmt::format(R"("${{SET_{0}:?set it to the text of your --set number {0}}}")", number);
}

}  // namespace

std::string RenderOptions::as_flags() const {
  std::string flags = enabled ? " --render" : "";
  for (const std::string& file : values_files) flags += " --values " + shell_word(printable(file));
  for (std::size_t i = 0; i < settings.size(); ++i) flags += " --set " + setting_as_word(settings[i], i + 1);
  if (!chart_version.empty()) flags += " --version " + shell_word(printable(chart_version));
  if (!repository.empty()) flags += " --repo " + shell_word(printable(repository));
  return flags;
}

fs::path folder_to_render(const fs::path& path) {
  if (!is_kustomization_file(path) && path.filename() != "Chart.yaml") return path;
  return path.has_parent_path() ? path.parent_path() : ".";
}

Relocate to_templates(const fs::path& chart, const SourceRoot& root, std::string_view output,
                      SourceFiles& sources) {
  return [&, chart, comments = SourceComments(output), lines = split(output, '\n')](Document& document) {
    const std::string_view file = comments.file_at(document.value.position.line);
    std::optional<SourceFile> source = file.empty() ? std::nullopt : try_to_read(chart / file, root);
    if (!source) return std::string();
    move_positions_to_template(document, lines, source->bytes);
    return sources.try_emplace(source->label, *source).first->first;
  };
}

bool is_renderable(const std::string& path, const SourceRoot& root) {
  const fs::path folder = root.on_disk(folder_to_render(path));
  return path != "-" && (is_chart_folder(folder) || is_kustomization_folder(folder));
}

Manifests render(const std::string& path, const InputOptions& options) {
  const fs::path folder = folder_to_render(path);
  const SourceRoot& root = options.root;
  const bool is_chart = is_chart_folder(root.on_disk(folder));
  const std::string command = fmt::format("{} {}", is_chart ? "helm template" : "kustomize build",
                                          printable(root.source_at(folder).label));
  Manifests manifests;
  if (is_chart) manifests.charts.try_emplace(read_chart_metadata(root.on_disk(folder)).name);
  try {
    ProgramOutput output =
        is_chart ? run_helm(root.on_disk(folder), options) : run_kustomize(root.on_disk(folder));
    if (!output.succeeded) {
      manifests.add_error({.cause = fmt::format("{} failed: {}", command, output.complaint())});
      return manifests;
    }
    const std::string label = fmt::format("<{}>", command);
    const SourceFile& rendered = manifests.sources[label] = {.label = label, .bytes = std::move(output.out)};
    manifests.parse(rendered,
                    {.relocate = is_chart ? to_templates(folder, root, rendered.bytes, manifests.sources)
                                          : to_resources(folder, root, manifests.sources)});
  } catch (const ProgramNotFound& error) {
    manifests.add_error({.cause = fmt::format("{} cannot be run: {}", command, error.what())});
  }
  return manifests;
}

}  // namespace crdgate
