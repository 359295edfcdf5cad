#include "cli/input/helm_output.hpp"

#include <set>

#include <fmt/format.h>

#include "cli/input/render.hpp"
#include "system/subprocess.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/encoding.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::string_view source_comment = "# Source: ";

/// A document of Helm's output.
struct RenderedDocument {
  explicit RenderedDocument(std::string_view written) {
    for (const std::string_view line : split(written, '\n')) {
      if (line.starts_with(source_comment)) {
        if (file.empty()) file = line.substr(source_comment.size());
      } else if (!line.starts_with("---")) {
        text.append(line).append("\n");
      }
    }
    // The last line of what was written has its own end.
    if (written.ends_with('\n')) text.pop_back();
  }

  bool is_from_crds_folder() const {
    return SourceComments(fmt::format("{}{}", source_comment, file)).folder_at(1) == ChartFolder::crds;
  }

  /// What its first `# Source:` comment names. Any other is left over from an earlier rendering.
  std::string_view file;
  /// Without the separator and those comments.
  std::string text;
};

/// Collects the documents that are CRDs, each below a comment that names its file.
class CrdText {
 public:
  void add_manifest_and_hooks(const Value& release) {
    for (std::string_view rest = release["manifest"].text(); !rest.empty();) {
      const RenderedDocument document(take_helm_document(rest));
      add(document.text, document.file);
    }
    for (const Value& hook : release["hooks"].items()) add_file(hook["manifest"].text(), hook["path"].text());
  }

  void add_file(std::string_view text, std::string_view file) {
    while (!text.empty()) add(RenderedDocument(take_helm_document(text)).text, file);
  }

  /// `helm template --include-crds` prints the files of each `crds/` as they are, and then the `release`.
  void add_crds_folders(std::string_view output, const Value& release) {
    std::string_view manifest = release["manifest"].text();
    std::set<std::string_view> templates{RenderedDocument(take_helm_document(manifest)).file};
    for (const Value& hook : release["hooks"].items()) templates.insert(hook["path"].text());
    std::string_view file;
    while (!output.empty()) {
      const RenderedDocument document(take_helm_document(output));
      if (!document.file.empty() && templates.contains(document.file)) return;
      if (document.is_from_crds_folder()) file = document.file;
      if (!file.empty()) add(decode_text(document.text), file);
    }
  }

  /// `chart` is the folder that the release was rendered from, or empty.
  Manifests parse(HelmRelease release, std::string_view origin, const std::filesystem::path& chart = {}) && {
    Manifests manifests;
    for (const std::string& file : unreadable_) {
      manifests.add_error(
          {.cause = fmt::format("a CRD in the Helm release cannot be read, in {}", quote(file))});
    }
    const std::string label = fmt::format("<CRDs of {}>", printable(origin));
    const SourceFile& source = manifests.sources[label] = {.label = label, .bytes = std::move(text_)};
    const SourceRoot root;
    manifests.parse(source,
                    {.relocate = chart.empty() ? Relocate()
                                               : to_templates(chart, root, source.bytes, manifests.sources)});
    release.manifest = {};
    release.hooks = {};
    manifests.release = std::move(release);
    return manifests;
  }

 private:
  void add(std::string_view document, std::string_view file) {
    if (document.find("CustomResourceDefinition") == std::string_view::npos) return;
    Manifests found;
    found.parse({.bytes = std::string(document)});
    if (!found.errors.empty()) {
      unreadable_.emplace_back(file);
    } else if (!found.objects.empty()) {
      // A List can hold a Secret beside a CRD.
      for (const CrdManifest& manifest : found.crds) append(to_pretty_json(*manifest.crd.document), file);
    } else if (!found.crds.empty()) {
      append(document, file);
    }
  }

  void append(std::string_view document, std::string_view file) {
    text_ +=
        fmt::format("---\n{}{}\n{}{}", source_comment, file, document, document.ends_with('\n') ? "" : "\n");
  }

  std::string text_;
  std::vector<std::string> unreadable_;
};

/// Null if the text holds something else. Throws UnreadableRelease.
Value release_in(std::string_view text) {
  // Helm may first say what it has pulled.
  if (const auto start = text.find("\n{\"name\":"); start != std::string_view::npos)
    text.remove_prefix(start + 1);
  try {
    std::vector<Document> documents = parse_documents(text, file_limits);
    const bool is_release = documents.size() == 1 && is_helm_release(documents.front().value);
    return is_release ? std::move(documents.front().value) : Value();
  } catch (const ParseError&) {
    throw UnreadableRelease("the Helm release cannot be read: it is cut short, or other text surrounds it");
  }
}

bool is_in_crds_folder(const std::filesystem::path& file) {
  const std::string extension = lower_case(file.extension().string());
  return file.string().starts_with("crds/") &&
         (extension == ".yaml" || extension == ".yml" || extension == ".json");
}

Manifests with_error(std::string cause) {
  Manifests manifests;
  manifests.add_error({.cause = std::move(cause)});
  return manifests;
}

/// What `helm upgrade` and `helm template` both need to find the cluster, the release and the chart.
std::vector<std::string> helm_command(const std::string& verb, const std::string& chart,
                                      const InputOptions& options) {
  const std::vector<std::string_view> release = split(options.helm_release, '/');
  std::vector<std::string> words{"helm", verb, "--dry-run=server",
                                 fmt::format("--namespace={}", release.at(0))};
  for (const auto& [flag, value] : {std::pair{"kubeconfig", &options.kubeconfig},
                                    {"kube-context", &options.context},
                                    {"version", &options.render.chart_version},
                                    {"repo", &options.render.repository}}) {
    if (!value->empty()) words.push_back(fmt::format("--{}={}", flag, *value));
  }
  words.insert(words.end(), {"--", std::string(release.at(1)), chart});
  return words;
}

ProgramOutput run_helm_with(std::vector<std::string> words, const std::vector<std::string>& flags,
                            std::string_view input = {}) {
  words.insert(words.begin() + 2, flags.begin(), flags.end());
  ProgramOutput output = run_program(std::move(words), input);
  // Warnings come before the error.
  if (const auto error = output.err.find("\nError: "); error != std::string::npos)
    output.err.erase(0, error + 1);
  return output;
}

Manifests failure_of(std::string_view command, const ProgramOutput& output) {
  const bool is_about_ownership =
      output.err.find("cannot be imported into the current release") != std::string::npos;
  return with_error(fmt::format(
      "{} failed: {}{}", command, output.complaint(),
      is_about_ownership
          ? ". Helm refuses an object that is not the release's own, such as a CRD that moves from crds/ to "
            "templates/. Check the release's name. To adopt the object, give helm --take-ownership, and pipe "
            "its --dry-run=server -o json into crdgate diff --cluster -"
          : ""));
}

Manifests run_preview(const std::string& chart, const InputOptions& options) {
  std::vector<std::string> flags{"--install", "--output=json"};
  for (const std::string& file : options.render.values_files) flags.push_back(helm_values_flag(file));
  for (const std::string& setting : options.render.settings) flags.push_back("--set=" + setting);
  const ProgramOutput upgrade = run_helm_with(helm_command("upgrade", chart, options), flags);
  if (!upgrade.succeeded) return failure_of("helm upgrade --dry-run=server", upgrade);
  const Value release = release_in(upgrade.out);
  if (release.is_null()) return with_error("helm upgrade --dry-run=server printed no release");

  // A release leaves out the files of its subcharts, and only Helm knows which of those its values enable.
  // This rendering counts crds/ as a part of the release, so Helm must check neither its fields nor its
  // owner.
  const bool is_install = release["info"]["status"].text() == "pending-install";
  flags = {"--include-crds", "--values=-", "--disable-openapi-validation",
           is_install ? "--take-ownership" : "--is-upgrade"};
  // Helm 3 needs this flag to see the cluster's APIs. Helm 4, which states its apply method, refuses it.
  if (release["apply_method"].is_null()) flags.emplace_back("--validate");
  const ProgramOutput listing =
      run_helm_with(helm_command("template", chart, options), flags, to_json(release["config"]));
  if (!listing.succeeded) return failure_of("helm template --include-crds", listing);

  CrdText crds;
  crds.add_crds_folders(listing.out, release);
  crds.add_manifest_and_hooks(release);
  return std::move(crds).parse(read_helm_release(release), chart, is_chart_folder(chart) ? chart : "");
}

/// Tells a release from other text even if it is damaged. PowerShell saves it as UTF-16.
bool has_release_dates(std::string_view bytes) {
  const auto has_dates = [](std::string_view text) {
    return text.find("first_deployed") != std::string_view::npos &&
           text.find("last_deployed") != std::string_view::npos;
  };
  return bytes.find('\0') == std::string_view::npos ? has_dates(bytes) : has_dates(decode_text(bytes));
}

Manifests crds_of_output(const Value& release, std::string_view origin) {
  CrdText crds;
  for (const Value& file : release["chart"]["files"].items()) {
    if (!is_in_crds_folder(file["name"].text())) continue;
    crds.add_file(decode_text(from_base64(file["data"].text()).value_or("")),
                  fmt::format("{}/{}", release["chart"]["metadata"]["name"].text(), file["name"].text()));
  }
  crds.add_manifest_and_hooks(release);
  Manifests manifests = std::move(crds).parse(read_helm_release(release), origin);
  manifests.lacks_subcharts = !release["chart"]["metadata"]["dependencies"].items().empty();
  return manifests;
}

}  // namespace

std::optional<Manifests> read_helm_output(const SourceFile& source) {
  if (!has_release_dates(source.bytes)) return std::nullopt;
  try {
    const Value release = release_in(decode_text(source.bytes));
    if (release.is_null()) return std::nullopt;
    return crds_of_output(release, source.path.empty() ? "standard input" : source.label);
  } catch (const UnreadableRelease& error) {
    return with_error(error.what());
  }
}

bool is_chart_reference(const std::string& path) {
  std::error_code ignored;
  return path != "-" &&
         (is_chart_folder(path) || path.ends_with(".tgz") || !std::filesystem::exists(path, ignored) ||
          std::filesystem::path(path).filename() == "Chart.yaml");
}

Manifests preview_helm_release(const std::string& chart, const InputOptions& options) {
  try {
    return run_preview(folder_to_render(chart), options);
  } catch (const UnreadableRelease& error) {
    return with_error(error.what());
  } catch (const ProgramNotFound& error) {
    return with_error(fmt::format("helm upgrade --dry-run=server cannot be run: {}", error.what()));
  }
}

}  // namespace crdgate
