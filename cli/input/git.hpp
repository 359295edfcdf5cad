#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace crdgate {

/// Runs git in the working folder, or on the repository `git_dir` if that is given, and returns its output.
/// Throws std::runtime_error if it fails.
std::string git(std::vector<std::string> words, std::string_view input = {}, const std::string& git_dir = {});

/// The records of a listing that git made with `-z`: the words before the tab, by the path after it.
std::map<std::string_view, std::vector<std::string_view>> entries_of_listing(std::string_view listing);

/// Whether `path` is `folder` or lies below it. Both are normal, and the top folder is "".
bool is_at_or_below(std::string_view path, std::string_view folder);

/// The first words of the small file that Git LFS commits in place of a large one.
inline constexpr std::string_view lfs_pointer_start = "version https://git-lfs.github.com/spec/";

/// The submodules whose files a clone lacks: the commit of each, by its path from the working folder.
using AbsentSubmodules = std::map<std::string, std::string>;

/// The submodules at or below the paths that are not checked out in the work tree.
AbsentSubmodules submodules_not_checked_out(const std::vector<std::string>& paths);

/// The files and folders of the work tree that no commit would hold, from the working folder: what git
/// ignores, and repositories that are not submodules.
std::vector<std::string> paths_outside_git();

}  // namespace crdgate
