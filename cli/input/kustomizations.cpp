#include "cli/input/kustomizations.hpp"

#include <algorithm>
#include <array>

#include "cli/input/files.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

constexpr std::array kustomization_names{"kustomization.yaml", "kustomization.yml", "Kustomization"};

/// Nothing for a malformed text.
std::vector<Document> documents_in(std::string_view text) {
  try {
    return parse_documents(text);
  } catch (const ParseError&) {
    return {};
  }
}

/// The file that an entry of a list of patches names. Nothing if it holds the patch itself.
std::optional<std::string_view> file_of_patch(const Value& entry) {
  if (entry.find("patch") != nullptr || entry.text().find('\n') != std::string_view::npos)
    return std::nullopt;
  return entry.is_string() ? entry.text() : entry["path"].text();
}

/// For a strategic merge patch, or a list of JSON Patch operations.
bool adds_conversion_webhook(const Value& patch) {
  return patch["spec"]["conversion"]["strategy"].text() == "Webhook" ||
         std::ranges::any_of(patch.items(), [](const Value& operation) {
           const Value& value = operation["value"];
           return operation["path"].text().starts_with("/spec/conversion") &&
                  (value["strategy"].text() == "Webhook" || value.text() == "Webhook");
         });
}

/// One spelling for each path, so that paths can be compared.
fs::path key_of(const fs::path& path) {
  return portable_path(fs::absolute(path));
}

}  // namespace

bool is_kustomization_file(const fs::path& file) {
  return std::ranges::count(kustomization_names, file.filename()) > 0;
}

bool is_kustomization_folder(const fs::path& folder) {
  return kustomization_in(folder).has_value();
}

std::optional<fs::path> kustomization_in(const fs::path& folder) {
  for (const char* name : kustomization_names) {
    if (std::error_code ignored; fs::exists(folder / name, ignored)) return folder / name;
  }
  return std::nullopt;
}

std::vector<Document> documents_of_file(const fs::path& file) {
  std::error_code ignored;
  try {
    return fs::is_regular_file(file, ignored) ? documents_in(read_file(file)) : std::vector<Document>();
  } catch (const FileError&) {
    return {};
  }
}

std::vector<Document> documents_of_patch(const fs::path& folder, const Value& entry) {
  const auto file = file_of_patch(entry);
  return file ? documents_of_file(folder / *file)
              : documents_in((entry.is_string() ? entry : entry["patch"]).text());
}

void Kustomizations::read_above(const fs::path& file) {
  std::error_code ignored;
  fs::path folder = key_of(file / "..");
  while (read(folder) && !fs::exists(root_.on_disk(folder) / ".git", ignored)) folder = key_of(folder / "..");
}

void Kustomizations::read_with_includes(const fs::path& folder) {
  for (bool has_read = read(key_of(folder)); has_read;) {
    has_read = false;
    for (const auto& [resource, label] : std::map(resources_)) has_read = read(resource) || has_read;
  }
}

bool Kustomizations::read(const fs::path& folder) {
  if (!folders_read_.insert(folder).second) return false;
  for (const char* name : kustomization_names) {
    for (const Document& document : documents_of_file(root_.on_disk(folder / name))) {
      folders_with_one_.insert(folder);
      for (const char* key : {"resources", "bases", "components"}) {
        for (const Value& entry : document.value[key].items())
          resources_.emplace(key_of(folder / entry.text()), root_.source_at(key_of(folder / name)).label);
      }
      for (const char* key : {"patches", "patchesStrategicMerge", "patchesJson6902"}) {
        for (const Value& entry : document.value[key].items()) read_patch(folder / name, entry);
      }
    }
  }
  return true;
}

void Kustomizations::read_patch(const fs::path& kustomization, const Value& entry) {
  const fs::path folder = kustomization.parent_path();
  const auto named = file_of_patch(entry);
  const fs::path file = key_of(named ? folder / *named : kustomization);
  if (named) patches_.insert(file);
  for (const Document& patch : documents_of_patch(root_.on_disk(folder), entry)) {
    if (!adds_conversion_webhook(patch.value)) continue;
    const Value& target = entry.find("target") != nullptr ? entry["target"] : patch.value["metadata"];
    conversion_patches_.try_emplace(std::string(target["name"].text()), root_.source_at(file).label);
  }
}

bool Kustomizations::lists_as_patch(const fs::path& file) const {
  return !patches_.empty() && patches_.contains(key_of(file)) && !resources_.contains(key_of(file));
}

bool Kustomizations::may_be_patch(const fs::path& file) const {
  if (resources_.contains(key_of(file))) return false;
  for (fs::path folder = fs::absolute(file).lexically_normal(); folder.has_relative_path();) {
    folder = folder.parent_path();
    if (folders_with_one_.contains(key_of(folder))) return true;
  }
  return false;
}

std::string Kustomizations::including(const fs::path& file) const {
  const auto found = resources_.empty() ? resources_.end() : resources_.find(key_of(file));
  return found != resources_.end() ? found->second : "";
}

std::vector<std::string> Kustomizations::resource_files() const {
  std::vector<std::string> files;
  std::error_code ignored;
  for (const auto& [resource, label] : resources_) {
    if (fs::is_regular_file(root_.on_disk(resource), ignored)) files.push_back(resource);
  }
  return files;
}

std::string Kustomizations::conversion_patch_for(std::string_view crd) const {
  for (const std::string_view target : {crd, std::string_view()}) {
    if (const auto found = conversion_patches_.find(target); found != conversion_patches_.end())
      return found->second;
  }
  return "";
}

}  // namespace crdgate
