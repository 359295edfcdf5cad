#include "cli/input/git_revision.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <set>

#include <fmt/format.h>

#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "cli/input/kustomizations.hpp"
#include "system/subprocess.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

std::string git(std::vector<std::string> words, std::string_view input = {}) {
  words.insert(words.begin(), "git");
  ProgramOutput output = run_program(words, input);
  if (!output.succeeded)
    throw std::runtime_error(fmt::format("git {} failed: {}", words[1], output.complaint()));
  return std::move(output.out);
}

std::string tree_named(const std::string& name) {
  const ProgramOutput found =
      run_program({"git", "rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{tree}"});
  if (found.succeeded) return std::string(trim(found.out));
  const bool is_shallow = trim(git({"rev-parse", "--is-shallow-repository"})) == "true";
  throw std::runtime_error(
      is_shallow
          ? fmt::format(
                "this clone is shallow, and lacks the revision {}. Get it with `git fetch --unshallow --tags "
                "origin "
                "'+refs/heads/*:refs/remotes/origin/*'`, or on GitHub give actions/checkout `fetch-depth: 0`",
                quote(name))
          : fmt::format(
                "git knows no revision {}. Check the name, or get it with `git fetch --tags`; a branch of "
                "the remote is written origin/BRANCH",
                quote(name)));
}

/// Whether `path` is `folder` or lies below it. Both are from the top.
bool is_at_or_below(std::string_view path, std::string_view folder) {
  return folder.empty() ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

/// Git itself refuses to check out such a name, but a tree can hold one.
bool stays_in_its_tree(std::string_view path) {
  return std::ranges::none_of(split(path, '/'), [](auto part) { return part.empty() || part == ".."; });
}

}  // namespace

GitRevision::GitRevision(const std::string& name) {
  std::string prefix = git({"rev-parse", "--show-prefix"});
  prefix.pop_back();
  prefix_ = prefix;
  const std::string listing = git({"ls-tree", "-r", "-z", "--full-tree", tree_named(name)});
  for (const std::string_view entry : split(listing, '\0')) {
    // Each is `MODE TYPE ID`, a tab, and the path.
    const auto head = split(entry.substr(0, entry.find('\t')), ' ');
    const std::string_view path = entry.substr(entry.find('\t') + 1);
    if (head.size() != 3 || head[1] != "blob" || !stays_in_its_tree(path)) continue;
    blobs_.emplace(path, Blob{std::string(head[2]), head[0] == "120000"});
  }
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

bool GitRevision::has(const std::string& path) const {
  const std::string wanted = from_top(path);
  return std::ranges::any_of(blobs_, [&](const auto& entry) {
    return is_at_or_below(entry.first, wanted) ||
           (entry.second.is_link && is_at_or_below(wanted, entry.first));
  });
}

std::vector<std::string> GitRevision::manifest_files() const {
  std::vector<std::string> files;
  for (const auto& [path, blob] : blobs_) {
    if (has_manifest_extension(path))
      files.push_back(portable_path(("/" / fs::path(path)).lexically_relative("/" / prefix_)));
  }
  return files;
}

void GitRevision::copy_out(std::span<const std::string> paths, bool for_rendering) {
  std::set<std::string> named;
  for (const std::string& path : paths) named.insert(from_top(path));
  // Kustomize and Helm read no file outside the folders of kustomizations and charts, but through links.
  std::set<std::string> packages;
  for (const auto& [path, blob] : blobs_) {
    const fs::path file = path;
    if (is_kustomization_file(file) || file.filename() == "Chart.yaml") packages.insert(file.parent_path());
  }
  const auto is_in = [](const std::set<std::string>& folders, std::string_view path) {
    for (; !folders.contains(std::string(path));
         path = path.substr(0, path.rfind('/') == std::string_view::npos ? 0 : path.rfind('/'))) {
      if (path.empty()) return false;
    }
    return true;
  };
  const bool meets_link = std::ranges::any_of(blobs_, [&](const auto& entry) {
    const auto leads_through = [&](const std::string& path) { return is_at_or_below(path, entry.first); };
    return entry.second.is_link && (is_in(named, entry.first) || std::ranges::any_of(named, leads_through) ||
                                    (for_rendering && is_in(packages, entry.first)));
  });
  copy_blobs([&](const std::string& path, const Blob& blob) {
    if (named.contains(path) || (for_rendering && is_in(packages, path))) return true;
    if (blob.is_link) return meets_link;
    return (has_manifest_extension(path) || is_kustomization_file(path)) &&
           (meets_link || is_in(named, path) || is_in(packages, path));
  });
}

void GitRevision::copy_blobs(const std::function<bool(const std::string&, const Blob&)>& is_wanted) {
  std::vector<std::pair<fs::path, bool>> wanted;
  std::string ids;
  for (auto& [path, blob] : blobs_) {
    if (blob.is_copied || !is_wanted(path, blob)) continue;
    // Only a crafted tree has a file below a link, and writing it would leave the copy.
    const auto below = blobs_.lower_bound(path + '/');
    if (blob.is_link && below != blobs_.end() && below->first.starts_with(path + '/')) continue;
    blob.is_copied = true;
    wanted.emplace_back(copy_ / path, blob.is_link);
    ids.append(blob.id).append("\n");
  }
  const std::string output = git({"cat-file", "--batch=%(objectsize)"}, ids);
  std::string_view rest = output;
  for (const auto& [file, is_link] : wanted) {
    // Each is its size on a line, its content, and a newline.
    const std::string size(rest.substr(0, rest.find('\n')));
    if (size.ends_with("missing"))
      throw std::runtime_error("this clone lacks some files of the revision: run `git fetch --refetch`");
    const std::string_view content = rest.substr(size.size() + 1, std::stoull(size));
    rest.remove_prefix(size.size() + content.size() + 2);
    fs::create_directories(file.parent_path());
    if (is_link) {
      fs::create_symlink(content, file);
    } else if (!(std::ofstream(file, std::ios::binary) << content << std::flush)) {
      throw std::system_error(errno, std::generic_category(), "cannot write to a temporary folder");
    }
  }
}

}  // namespace crdgate
