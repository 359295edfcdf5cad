#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

namespace crdgate {

/// What a git revision holds, with the files of its submodules where the clone has them.
///
/// Paths are from the top of the repository, which is "". Every failure is a std::runtime_error that gives
/// the fix.
class GitTree {
 public:
  struct File {
    std::string id;
    /// The repository of its submodule, or empty.
    std::string git_dir;
  };

  /// Where some paths lead.
  struct Reach {
    bool covers(std::string_view path) const;

    /// The paths themselves, and the targets of the links at, above or below any of these.
    std::set<std::string, std::less<>> paths;
    /// The target of each of those links.
    std::map<std::string, std::string> links;
    /// The links that lead out of the revision, or to nothing.
    std::set<std::string> broken_links;
  };

  /// `top` leads from the working folder to the top of the work tree.
  GitTree(const std::string& revision, std::filesystem::path top);

  const std::map<std::string, File>& files() const { return files_; }
  bool is_link(const std::string& path) const { return links_.contains(path); }
  /// The commit of each submodule that cannot be read.
  const std::map<std::string, std::string>& absent_submodules() const { return absent_submodules_; }

  /// Whether there is anything at the path. Behind a link or in an absent submodule, there may be.
  bool has(const std::string& path) const;
  Reach follow_links(const std::set<std::string>& paths) const;

  /// Gives the content of each of these files. For a pointer of Git LFS, that is the file that it stands for,
  /// if the clone has fetched it.
  void read(std::span<const std::string> paths,
            const std::function<void(const std::string& path, std::string_view content)>& visit) const;

 private:
  void add_entries(const std::string& tree, const std::string& git_dir, const std::string& prefix);
  void add_submodule(const std::string& path, const std::string& commit);
  void follow_links_of(const std::string& path, int depth, Reach& reach) const;

  std::filesystem::path top_;
  /// Links too.
  std::map<std::string, File> files_;
  /// The text of each link.
  std::map<std::string, std::string> links_;
  std::map<std::string, std::string> absent_submodules_;
};

}  // namespace crdgate
