#pragma once

#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "cli/input/git.hpp"
#include "cli/input/git_tree.hpp"
#include "cli/input/source_file.hpp"

namespace crdgate {

/// A revision of the repository around the working folder. Its files are copied to a temporary folder on
/// demand, straight from git's objects, so that no hook or filter runs and the repository does not change.
///
/// Paths are relative to the working folder. Every failure is a std::runtime_error that gives the fix.
class GitRevision {
 public:
  explicit GitRevision(const std::string& name);
  GitRevision(const GitRevision&) = delete;
  GitRevision& operator=(const GitRevision&) = delete;
  ~GitRevision();

  const SourceRoot& root() const { return root_; }
  /// Whether the path lies in the repository, at whatever revision.
  bool contains(const std::string& path) const;
  /// Whether the revision has this file or folder.
  bool has(const std::string& path) const { return tree_.has(from_top(path)); }
  std::vector<std::string> manifest_files() const;

  /// Copies what is needed to read the paths, and with `for_rendering` to render any of them.
  void copy_out(std::span<const std::string> paths, bool for_rendering);

  /// What a copy of the paths lacks: submodules that the clone cannot read, and links that lead out of the
  /// revision.
  AbsentSubmodules absent_submodules(std::span<const std::string> paths) const;
  std::vector<std::string> broken_links(std::span<const std::string> paths) const;

 private:
  /// From the top of the repository, which is "".
  std::string from_top(const std::string& path) const;
  std::string from_working_folder(const std::string& path_from_top) const;
  GitTree::Reach reach_of(std::span<const std::string> paths) const;
  void copy_links(const GitTree::Reach& reach);

  /// The working folder, from the top.
  std::filesystem::path prefix_;
  GitTree tree_;
  std::set<std::string> copied_;
  std::filesystem::path copy_;
  SourceRoot root_;
};

}  // namespace crdgate
