#include "cli/input/git_revision.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include <fmt/format.h>

#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "cli/input/kustomizations.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

fs::path working_folder_from_top() {
  std::string line = git({"rev-parse", "--show-prefix"});
  line.pop_back();
  return line;
}

/// Whether one of the reached paths lies in the folder, or holds it.
bool touches(const GitTree::Reach& reach, const std::string& folder) {
  return reach.covers(folder) || std::ranges::any_of(reach.paths, [&](const std::string& path) {
           return is_at_or_below(path, folder);
         });
}

}  // namespace

GitRevision::GitRevision(const std::string& name)
    : prefix_(working_folder_from_top()), tree_(name, from_working_folder("")) {
  std::string folder = fs::temp_directory_path() / "crdgate-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr)
    throw std::system_error(errno, std::generic_category(), "cannot make a temporary folder");
  copy_ = folder;
  root_ = {copy_ / prefix_, name + ":"};
  fs::create_directories(root_.folder);
  // The search for kustomizations above a file stops here.
  fs::create_directory(copy_ / ".git");
}

GitRevision::~GitRevision() {
  std::error_code ignored;
  fs::remove_all(copy_, ignored);
}

bool GitRevision::contains(const std::string& path) const {
  return !is_at_or_below(portable_path(prefix_ / portable_path(path)), "..");
}

std::string GitRevision::from_top(const std::string& path) const {
  const std::string inside = portable_path(prefix_ / portable_path(path));
  if (!contains(path)) {
    throw std::runtime_error(
        fmt::format("{} is outside the git repository of the working folder", quote(path)));
  }
  return inside == "." ? "" : inside;
}

std::string GitRevision::from_working_folder(const std::string& path_from_top) const {
  return portable_path(("/" / fs::path(path_from_top)).lexically_relative("/" / prefix_));
}

std::vector<std::string> GitRevision::manifest_files() const {
  std::vector<std::string> files;
  for (const auto& [path, file] : tree_.files()) {
    if (has_manifest_extension(path)) files.push_back(from_working_folder(path));
  }
  return files;
}

GitTree::Reach GitRevision::reach_of(std::span<const std::string> paths) const {
  std::set<std::string> named;
  for (const std::string& path : paths) named.insert(from_top(path));
  return tree_.follow_links(named);
}

AbsentSubmodules GitRevision::absent_submodules(std::span<const std::string> paths) const {
  const GitTree::Reach reach = reach_of(paths);
  AbsentSubmodules absent;
  for (const auto& [path, commit] : tree_.absent_submodules()) {
    if (touches(reach, path)) absent.emplace(from_working_folder(path), commit);
  }
  return absent;
}

std::vector<std::string> GitRevision::broken_links(std::span<const std::string> paths) const {
  const GitTree::Reach reach = reach_of(paths);
  std::vector<std::string> links;
  links.reserve(reach.broken_links.size());
  for (const std::string& link : reach.broken_links) links.push_back(from_working_folder(link));
  return links;
}

void GitRevision::copy_out(std::span<const std::string> paths, bool for_rendering) {
  const GitTree::Reach searched = reach_of(paths);
  // Kustomize and Helm read no file outside the folders of kustomizations and charts, but through links. Even
  // with no rendering, any file there can tell that their output has changed.
  std::set<std::string> kustomizations;
  std::set<std::string> needed_whole;
  for (const auto& [path, entry] : tree_.files()) {
    const fs::path file = path;
    if (is_kustomization_file(file)) kustomizations.insert(file.parent_path());
    if (file.filename() == "Chart.yaml" && (for_rendering || touches(searched, file.parent_path())))
      needed_whole.insert(file.parent_path());
  }
  // A kustomization can include any other.
  if (for_rendering || std::ranges::any_of(kustomizations, [&](const std::string& folder) {
        return touches(searched, folder);
      }))
    needed_whole.merge(kustomizations);
  const GitTree::Reach whole = tree_.follow_links(needed_whole);
  copy_links(searched);
  copy_links(whole);

  std::vector<std::string> wanted;
  for (const auto& [path, entry] : tree_.files()) {
    const bool is_manifest =
        has_manifest_extension(path) || has_template_extension(path) || is_kustomization_file(path);
    const bool is_wanted =
        searched.paths.contains(path) || whole.covers(path) || (is_manifest && searched.covers(path));
    if (is_wanted && !tree_.is_link(path) && copied_.insert(path).second) wanted.push_back(path);
  }
  tree_.read(wanted, [this](const std::string& path, std::string_view content) {
    const fs::path file = copy_ / path;
    fs::create_directories(file.parent_path());
    if (!(std::ofstream(file, std::ios::binary) << content << std::flush))
      throw std::system_error(errno, std::generic_category(), "cannot write to a temporary folder");
  });
}

void GitRevision::copy_links(const GitTree::Reach& reach) {
  for (const auto& [link, target] : reach.links) {
    if (!copied_.insert(link).second) continue;
    fs::create_directories((copy_ / link).parent_path());
    fs::create_symlink(copy_ / target, copy_ / link);
  }
}

}  // namespace crdgate
