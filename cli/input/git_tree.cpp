#include "cli/input/git_tree.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/input/git.hpp"
#include "system/subprocess.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

/// As many as Linux follows.
constexpr int max_link_depth = 40;

std::string tree_named(const std::string& name) {
  const ProgramOutput found =
      run_program({"git", "rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{tree}"});
  if (found.succeeded) return std::string(trim(found.out));
  if (trim(git({"rev-parse", "--is-shallow-repository"})) == "true") {
    throw std::runtime_error(fmt::format(
        "this clone is shallow, and lacks the revision {}. Get it with `git fetch --unshallow --tags origin '+refs/heads/*:refs/remotes/origin/*'`, or on GitHub give actions/checkout `fetch-depth: 0`",
        quote(name)));
  }
  throw std::runtime_error(fmt::format(
      "git knows no revision {}. Check the name, or get it with `git fetch --tags`; a branch of the remote is written origin/BRANCH",
      quote(name)));
}

/// Git itself refuses to check out such a name, but a tree can hold one.
bool stays_in_its_tree(std::string_view path) {
  return std::ranges::none_of(split(path, '/'), [](auto part) { return part.empty() || part == ".."; });
}

/// Nothing if the path is absolute, or leaves the repository.
std::optional<std::string> normal_path_from_top(const fs::path& path) {
  if (path.is_absolute()) return std::nullopt;
  const std::string normal = portable_path(path);
  if (is_at_or_below(normal, "..")) return std::nullopt;
  return normal == "." ? "" : normal;
}

/// The file that a pointer of Git LFS stands for. Nothing for other content, or if the clone has not fetched
/// it.
std::optional<std::string> lfs_content(std::string_view pointer, const std::string& git_dir) {
  constexpr std::string_view key = "\noid sha256:";
  constexpr std::size_t hash_length = 64;
  if (!pointer.starts_with(lfs_pointer_start) || pointer.find(key) == std::string_view::npos)
    return std::nullopt;
  const std::string_view hash = pointer.substr(pointer.find(key) + key.size(), hash_length);
  if (hash.size() != hash_length || hash.find_first_not_of("0123456789abcdef") != std::string_view::npos)
    return std::nullopt;
  const fs::path repository = trim(git({"rev-parse", "--git-common-dir"}, {}, git_dir));
  const fs::path file = repository / "lfs/objects" / hash.substr(0, 2) / hash.substr(2, 2) / hash;
  std::error_code ignored;
  return fs::exists(file, ignored) ? std::optional(read_file(file)) : std::nullopt;
}

}  // namespace

bool GitTree::Reach::covers(std::string_view path) const {
  while (!paths.contains(path)) {
    if (path.empty()) return false;
    const auto slash = path.rfind('/');
    path = path.substr(0, slash == std::string_view::npos ? 0 : slash);
  }
  return true;
}

GitTree::GitTree(const std::string& revision, fs::path top) : top_(std::move(top)) {
  add_entries(tree_named(revision), "", "");
  std::vector<std::string> links;
  links.reserve(links_.size());
  for (const auto& [path, text] : links_) links.push_back(path);
  read(links, [this](const std::string& path, std::string_view text) { links_[path] = text; });
}

void GitTree::add_entries(const std::string& tree, const std::string& git_dir, const std::string& prefix) {
  const std::string listing = git({"ls-tree", "-r", "-z", "--full-tree", tree}, {}, git_dir);
  // The words of an entry are its mode, its type and its id.
  for (const auto& [name, entry] : entries_of_listing(listing)) {
    if (!stays_in_its_tree(name)) continue;
    const std::string path = prefix + std::string(name);
    const std::string id(entry.at(2));
    if (entry.at(1) == "commit") {
      add_submodule(path, id);
      continue;
    }
    files_.emplace(path, File{id, git_dir});
    if (entry.at(0) == "120000") links_.emplace(path, "");
  }
}

void GitTree::add_submodule(const std::string& path, const std::string& commit) {
  const std::string git_dir = top_ / path / ".git";
  if (run_program({"git", "--git-dir=" + git_dir, "cat-file", "-e", commit + "^{tree}"}).succeeded) {
    add_entries(commit, git_dir, path + '/');
  } else {
    absent_submodules_.emplace(path, commit);
  }
}

bool GitTree::has(const std::string& path) const {
  const auto next = files_.lower_bound(path.empty() ? "" : path + '/');
  if (files_.contains(path) || (next != files_.end() && is_at_or_below(next->first, path))) return true;
  const auto may_hold_it = [&](const auto& entry) {
    return is_at_or_below(path, entry.first) || is_at_or_below(entry.first, path);
  };
  return std::ranges::any_of(links_, may_hold_it) || std::ranges::any_of(absent_submodules_, may_hold_it);
}

GitTree::Reach GitTree::follow_links(const std::set<std::string>& paths) const {
  Reach reach;
  for (const std::string& path : paths) follow_links_of(path, 0, reach);
  return reach;
}

void GitTree::follow_links_of(const std::string& path, int depth, Reach& reach) const {
  if (!reach.paths.insert(path).second) return;
  for (const auto& [link, text] : links_) {
    const bool leads_through = is_at_or_below(path, link);
    if (!leads_through && !is_at_or_below(link, path)) continue;
    const auto target = normal_path_from_top(fs::path(link).parent_path() / text);
    // Only a crafted tree has a file below a link.
    const auto next = files_.lower_bound(link + '/');
    const bool is_crafted = next != files_.end() && is_at_or_below(next->first, link);
    if (!target || !has(*target) || is_crafted || (leads_through && depth > max_link_depth)) {
      reach.broken_links.insert(link);
      continue;
    }
    reach.links.emplace(link, *target);
    const std::string rest = leads_through ? path.substr(link.size()) : "";
    follow_links_of(normal_path_from_top("./" + *target + rest).value_or(""), depth + 1, reach);
  }
}

void GitTree::read(std::span<const std::string> paths,
                   const std::function<void(const std::string&, std::string_view)>& visit) const {
  std::map<std::string, std::vector<std::string>> paths_by_repository;
  for (const std::string& path : paths) paths_by_repository[files_.at(path).git_dir].push_back(path);
  for (const auto& [git_dir, its_paths] : paths_by_repository) {
    std::string ids;
    for (const std::string& path : its_paths) ids.append(files_.at(path).id).append("\n");
    const std::string output = git({"cat-file", "--batch=%(objectsize)"}, ids, git_dir);
    std::string_view rest = output;
    for (const std::string& path : its_paths) {
      // Each is its size on a line, its content, and a newline.
      const std::string size(rest.substr(0, rest.find('\n')));
      if (size.ends_with("missing"))
        throw std::runtime_error("this clone lacks some files of the revision: run `git fetch --refetch`");
      const std::string_view content = rest.substr(size.size() + 1, std::stoull(size));
      rest.remove_prefix(size.size() + content.size() + 2);
      const std::optional<std::string> large = lfs_content(content, git_dir);
      visit(path, large ? *large : content);
    }
  }
}

}  // namespace crdgate
