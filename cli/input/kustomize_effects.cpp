#include "cli/input/kustomize_effects.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "cli/input/files.hpp"
#include "cli/input/kustomizations.hpp"
#include "validation/document/json.hpp"
#include "validation/model/crd.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

/// The settings that change nothing in a CRD's `spec`. Any setting that is in no list here counts as an edit.
constexpr std::array harmless_settings{"apiVersion",
                                       "buildMetadata",
                                       "commonAnnotations",
                                       "commonLabels",
                                       "configMapGenerator",
                                       "generatorOptions",
                                       "images",
                                       "kind",
                                       "metadata",
                                       "replicas",
                                       "secretGenerator",
                                       "sortOptions"};
/// In a CRD, these change only the Service of a conversion webhook.
constexpr std::array renaming_settings{"namePrefix", "nameSuffix", "namespace"};
constexpr std::array including_settings{"bases", "components", "resources"};
constexpr std::array generating_settings{"generators", "helmChartInflationGenerator", "helmCharts"};
constexpr std::array patch_settings{"patches", "patchesJson6902", "patchesStrategicMerge"};

/// A selector with no kind takes any kind, and its kind is a regular expression.
bool may_select_a_crd(const Value& selector) {
  const std::string_view kind = selector["kind"].text();
  return kind.empty() || kind == "CustomResourceDefinition" ||
         kind.find_first_of(".*|([") != std::string_view::npos;
}

bool may_replace_in_a_spec(const Value& replacement) {
  const auto is_metadata = [](const Value& path) { return path.text().starts_with("metadata."); };
  return std::ranges::any_of(replacement["targets"].items(), [&](const Value& target) {
    return may_select_a_crd(target["select"]) &&
           !std::ranges::all_of(target["fieldPaths"].items(), is_metadata);
  });
}

class KustomizeTrace {
 public:
  KustomizeEffects run(const fs::path& file) && {
    add_kustomization(file);
    const auto has_webhook = [](std::string_view json) {
      return json.find(R"("Webhook")") != std::string_view::npos;
    };
    if (has_webhook(effects_.edits) ||
        std::ranges::any_of(effects_.crds, has_webhook, &KustomizeEffects::IncludedCrd::content))
      effects_.edits += renamings_;
    // A replacement can copy its value from any other resource, as patched.
    if (copies_values_) effects_.edits += all_but_crds_;
    if (effects_.crds.empty() && effects_.unread_sources.empty() && !is_component_) effects_.edits.clear();
    return std::move(effects_);
  }

 private:
  void add_kustomization(const fs::path& file) {
    std::error_code ignored;
    const bool is_outermost = visited_.empty();
    if (!visited_.insert(fs::weakly_canonical(file, ignored)).second) return;
    const fs::path folder = file.parent_path();
    for (const Document& document : documents_of_file(file)) {
      if (is_outermost) is_component_ = document.value["kind"] == "Component";
      for (const Member& setting : document.value.members()) add_setting(folder, setting.key, setting.value);
    }
  }

  void add_setting(const fs::path& folder, const std::string& key, const Value& setting) {
    const auto is_in = [&](const auto& keys) { return std::ranges::count(keys, key) > 0; };
    const auto has_field_paths = [](const Value& labels) { return !labels["fields"].is_null(); };
    if (setting.is_null()) return;
    if (is_in(including_settings)) {
      for (const Value& entry : setting.items()) add_resource(folder, entry.text());
      return;
    }
    const std::string text = key + with_named_files(folder, setting);
    all_but_crds_ += text;
    if (is_in(patch_settings)) {
      for (const Value& entry : setting.items()) add_patch(folder, entry);
    } else if (key == "replacements") {
      for (const Value& entry : setting.items()) add_replacements(folder, entry);
    } else if (is_in(generating_settings)) {
      for (const Value& entry : setting.items())
        effects_.unread_sources.push_back(with_named_files(folder, entry));
    } else if (is_in(renaming_settings)) {
      renamings_ += text;
    } else if (key == "labels" ? std::ranges::any_of(setting.items(), has_field_paths)
                               : !is_in(harmless_settings)) {
      effects_.edits += text;
      copies_values_ = copies_values_ || text.find("ReplacementTransformer") != std::string::npos;
    }
  }

  void add_resource(const fs::path& folder, std::string_view entry) {
    const fs::path path = (folder / entry).lexically_normal();
    if (const auto file = kustomization_in(path)) return add_kustomization(*file);
    const std::vector<Document> documents = documents_of_file(path);
    if (documents.empty()) effects_.unread_sources.emplace_back(entry);
    for (const Document& document : documents) {
      add_object(path, document.value);
      for (const Value& item : document.value["items"].items()) add_object(path, item);
    }
  }

  void add_object(const fs::path& file, const Value& object) {
    if (is_crd(object)) {
      effects_.crds.push_back({std::string(object["metadata"]["name"].text()), file, to_json(object)});
    } else {
      all_but_crds_ += to_json(object);
    }
  }

  void add_patch(const fs::path& folder, const Value& entry) {
    const Value& target = entry["target"];
    for (const Document& patch : documents_of_patch(folder, entry)) {
      if (may_select_a_crd(target.is_null() ? patch.value : target))
        effects_.edits += to_json(target) + to_json(patch.value);
    }
  }

  /// An entry is a replacement, or names a file that holds one or a list of them.
  void add_replacements(const fs::path& folder, const Value& entry) {
    bool edits_a_crd = may_replace_in_a_spec(entry);
    for (const Document& document : documents_of_file(folder / entry["path"].text())) {
      edits_a_crd = edits_a_crd || may_replace_in_a_spec(document.value) ||
                    std::ranges::any_of(document.value.items(), may_replace_in_a_spec);
    }
    copies_values_ = copies_values_ || edits_a_crd;
  }

  /// The value, and the content of each file that a string in it names, or that those files name in turn.
  static std::string with_named_files(const fs::path& folder, const Value& value) {
    std::set<fs::path> seen;
    std::string text = to_json(value);
    append_named_files(folder, value, seen, text);
    return text;
  }

  static void append_named_files(const fs::path& folder, const Value& value, std::set<fs::path>& seen,
                                 std::string& text) {
    for (const Value& item : value.items()) append_named_files(folder, item, seen, text);
    for (const Member& member : value.members()) append_named_files(folder, member.value, seen, text);
    // A generator names its file as KEY=FILE. An absolute path is more likely a JSON pointer.
    const std::string_view name = value.text().substr(value.text().find('=') + 1);
    if (name.empty() || name.starts_with('/')) return;
    const fs::path file = kustomization_in(folder / name).value_or(folder / name);
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) || !seen.insert(fs::canonical(file, ignored)).second) return;
    text += read_file(file);
    const fs::path base = is_kustomization_file(file) ? file.parent_path() : folder;
    for (const Document& document : documents_of_file(file))
      append_named_files(base, document.value, seen, text);
  }

  KustomizeEffects effects_;
  std::set<fs::path> visited_;
  std::string renamings_;
  std::string all_but_crds_;
  bool copies_values_ = false;
  bool is_component_ = false;
};

}  // namespace

KustomizeEffects effects_of_kustomization(const fs::path& file) {
  return KustomizeTrace().run(file);
}

}  // namespace crdgate
