#include "cli/input/nearby_crds.hpp"

#include <algorithm>
#include <utility>

#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "validation/document/encoding.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

/// The folder and those above it, as far as the root of its git repository. Outside one, as far as the
/// working folder or the folder that holds `test` or `tests`, whichever is higher.
std::vector<fs::path> folders_in_project(const fs::path& start) {
  const fs::path working_folder = fs::current_path();
  std::vector<fs::path> folders{fs::weakly_canonical(fs::absolute(start))};
  std::size_t known = 1;
  bool has_seen_tests = false;
  for (std::error_code ignored; !fs::exists(folders.back() / ".git", ignored);) {
    const fs::path folder = folders.back();
    if (folder.parent_path() == folder.root_path() || folder == folder.root_path()) {
      folders.resize(known);
      break;
    }
    folders.push_back(folder.parent_path());
    const bool is_tests = !has_seen_tests && (folder.filename() == "test" || folder.filename() == "tests");
    has_seen_tests = has_seen_tests || is_tests;
    if (is_tests || folders.back() == working_folder) known = folders.size();
  }
  return folders;
}

/// A file that cannot be opened here, such as a broken link, is none of the user's inputs.
std::string text_if_readable(const std::string& path) {
  try {
    return decode_text(read_file(path));
  } catch (const FileError&) {
    return "";
  }
}

std::ptrdiff_t depth_of(const SourceFile& source) {
  const fs::path path = fs::absolute(source.path).lexically_normal();
  return std::distance(path.begin(), path.end());
}

}  // namespace

NearbyCrds::NearbyCrds(InputOptions options) : options_(std::move(options)) {
  options_.excludes.insert(options_.excludes.end(), {"vendor", "node_modules"});
}

std::vector<const CrdManifest*> NearbyCrds::find(const fs::path& folder, std::string_view name) {
  const std::vector<fs::path> folders = folders_in_project(folder);
  std::vector<const CrdManifest*> beside = find_below(folders.front(), name);
  std::erase_if(beside, [&](const CrdManifest* manifest) {
    return fs::absolute(manifest->file).lexically_normal().parent_path() != folders.front();
  });
  if (!beside.empty()) return beside;
  std::vector<fs::path> places;
  // The generators of OpenShift and Kubebuilder write to these, and other copies are made from theirs.
  for (const fs::path& above : folders)
    places.insert(places.end(), {above / "zz_generated.crd-manifests", above / "config/crd/bases"});
  places.insert(places.end(), folders.begin(), folders.end());
  for (const fs::path& place : places) {
    if (auto found = find_below(place, name); !found.empty()) return found;
  }
  return {};
}

std::vector<const CrdManifest*> NearbyCrds::find_below(const fs::path& folder, std::string_view name) {
  std::vector<const CrdManifest*> found;
  std::ptrdiff_t depth = 0;
  for (const SourceFile& source : candidates_below(folder)) {
    if (!found.empty() && depth_of(source) > depth) break;
    if (source.bytes.find(name) == std::string::npos) continue;
    for (const CrdManifest& manifest : crds_in(source)) {
      // A patch names its CRD too.
      if (manifest.crd.name != name || manifest.crd.names.kind.empty() || manifest.crd.versions.empty())
        continue;
      found.push_back(&manifest);
      depth = depth_of(source);
    }
  }
  return found;
}

const std::vector<SourceFile>& NearbyCrds::candidates_below(const fs::path& folder) {
  const auto [entry, is_new] = candidates_.try_emplace(folder);
  std::error_code ignored;
  if (!is_new || !fs::is_directory(folder, ignored)) return entry->second;
  for (const FoundFile& file : find_files(std::array{portable_path(folder)}, options_)) {
    const std::string path = portable_path(file.path);
    std::string text = text_if_readable(path);
    if (text.find("CustomResourceDefinition") != std::string::npos)
      entry->second.push_back({path, path, std::move(text)});
  }
  std::ranges::stable_sort(entry->second, {}, depth_of);
  return entry->second;
}

const std::vector<CrdManifest>& NearbyCrds::crds_in(const SourceFile& source) {
  const auto [entry, is_new] = parsed_.try_emplace(source.label);
  Manifests& manifests = entry->second;
  if (is_new) manifests.parse(source, {.skips_template = true});
  if (!manifests.errors.empty()) {
    const InputError& error = manifests.errors.front();
    throw FileError(error.file, error.position, error.cause);
  }
  return manifests.crds;
}

}  // namespace crdgate
