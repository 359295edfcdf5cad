#include "cli/input/git.hpp"

#include <filesystem>
#include <stdexcept>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "system/subprocess.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

std::string git(std::vector<std::string> words, std::string_view input, const std::string& git_dir) {
  const std::string command = words.front();
  if (!git_dir.empty()) words.insert(words.begin(), "--git-dir=" + git_dir);
  // The setting core.fsmonitor can name a program, which reading the index would run.
  words.insert(words.begin(), {"git", "-c", "core.fsmonitor="});
  ProgramOutput output = run_program(words, input);
  if (!output.succeeded)
    throw std::runtime_error(fmt::format("git {} failed: {}", command, output.complaint()));
  return std::move(output.out);
}

std::map<std::string_view, std::vector<std::string_view>> entries_of_listing(std::string_view listing) {
  std::map<std::string_view, std::vector<std::string_view>> entries;
  for (const std::string_view record : split(listing, '\0')) {
    const auto tab = record.find('\t');
    if (tab != std::string_view::npos) entries[record.substr(tab + 1)] = split(record.substr(0, tab), ' ');
  }
  return entries;
}

bool is_at_or_below(std::string_view path, std::string_view folder) {
  return folder.empty() ||
         (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

AbsentSubmodules submodules_not_checked_out(const std::vector<std::string>& paths) {
  std::vector<std::string> words{"ls-files", "-z", "--stage", "--"};
  for (const std::string& path : paths) words.push_back(":(literal)" + portable_path(path));
  const std::string listing = git(std::move(words));
  AbsentSubmodules absent;
  // The words of an entry are its mode, its id and its stage.
  for (const auto& [path, entry] : entries_of_listing(listing)) {
    std::error_code ignored;
    if (entry.at(0) == "160000" && !std::filesystem::exists(std::filesystem::path(path) / ".git", ignored))
      absent.emplace(portable_path(path), entry.at(1));
  }
  return absent;
}

std::vector<std::string> paths_outside_git() {
  const std::string ignored =
      git({"ls-files", "-z", "--others", "--exclude-standard", "--ignored", "--directory", ":/"});
  // Of what is new and not ignored, git lists each file. Only another repository is listed as a folder.
  const std::string untracked = git({"ls-files", "-z", "--others", "--exclude-standard", ":/"});
  std::vector<std::string> paths;
  for (const std::string_view path : split(ignored, '\0')) {
    if (!path.empty()) paths.push_back(portable_path(path));
  }
  for (const std::string_view path : split(untracked, '\0')) {
    if (path.ends_with('/')) paths.push_back(portable_path(path));
  }
  return paths;
}

}  // namespace crdgate
