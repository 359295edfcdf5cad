#include "cli/report/error_folders.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/input/git.hpp"
#include "validation/document/text.hpp"
#include "validation/verdict/path_patterns.hpp"

namespace crdgate {
namespace {

constexpr std::size_t fewest_errors_to_gather = 5;
constexpr std::size_t most_folders_named = 3;

struct FolderTally {
  void operator+=(const FolderTally& more) {
    *this = {errors + more.errors, crds + more.crds, samples + more.samples};
  }
  void operator-=(const FolderTally& part) {
    *this = {errors - part.errors, crds - part.crds, samples - part.samples};
  }

  std::size_t errors = 0;
  std::size_t crds = 0;
  std::size_t samples = 0;
};

/// What lies at and below each folder.
class FolderTallies {
 public:
  void add(std::string_view file, FolderTally more) {
    total_ += more;
    if (!file.empty()) for_each_above(portable_path(file), [&](FolderTally& tally) { tally += more; });
  }

  const FolderTally& total() const { return total_; }

  /// Takes out the deepest folder that holds at least `least` errors, and not every CRD. Its name is empty if
  /// there is none.
  std::pair<std::string, std::size_t> take_deepest(std::size_t least) {
    std::pair<std::string, std::size_t> best;
    for (const auto& [folder, tally] : by_folder_) {
      if (tally.errors < least || tally.crds + crds_taken_ == total_.crds) continue;
      // Where nearly all samples are right, the few that are not are worth correcting.
      if (tally.samples > 10 * tally.errors) continue;
      const bool is_deeper = !best.first.empty() && is_at_or_below(folder, best.first);
      // A subfolder stands for its parent only if it has nearly all of the errors there.
      if (is_deeper ? tally.errors * 10 >= best.second * 9 : tally.errors > best.second)
        best = {folder, tally.errors};
    }
    if (best.first.empty()) return best;
    const FolderTally taken = by_folder_.at(best.first);
    crds_taken_ += taken.crds;
    for_each_above(best.first, [&](FolderTally& tally) { tally -= taken; });
    std::erase_if(by_folder_, [&](const auto& entry) { return is_at_or_below(entry.first, best.first); });
    return best;
  }

 private:
  template <typename Visit>
  void for_each_above(const std::filesystem::path& path, Visit visit) {
    for (auto folder = path.parent_path(); folder.has_relative_path(); folder = folder.parent_path())
      visit(by_folder_[folder]);
  }

  FolderTally total_;
  std::size_t crds_taken_ = 0;
  std::map<std::string, FolderTally> by_folder_;
};

}  // namespace

void note_folders_with_errors(Results& results) {
  FolderTallies tallies;
  for (const InputError& error : results.input_errors)
    tallies.add(results.path_of(error.file), {.errors = 1});
  for (const Checked& checked : results.checked) {
    const auto errors = std::ranges::count(checked.verdict.findings, Severity::error, &Finding::severity);
    tallies.add(results.path_of(checked.file),
                {static_cast<std::size_t>(errors), checked.is_sample ? 0U : 1U, checked.is_sample ? 1U : 0U});
  }
  const std::size_t total = tallies.total().errors;
  std::vector<std::string> folders;
  std::string flags;
  std::size_t gathered = 0;
  while (folders.size() < most_folders_named) {
    const auto [folder, errors] = tallies.take_deepest(std::max(fewest_errors_to_gather, total / 10));
    if (folder.empty()) break;
    folders.push_back(fmt::format("{} ({})", printable(folder), errors));
    flags += fmt::format("{}--exclude {}", flags.empty() ? "" : " ",
                         shell_word(printable(pattern_for_file(folder))));
    gathered += errors;
  }
  if (2 * gathered <= total) return;
  results.notes.push_back(fmt::format(
      "{} of the {} errors are in {}. If no cluster gets those files as they are, as with tests, templates or old releases, add:\n{}",
      gathered, total, join_in_words(folders), flags));
}

}  // namespace crdgate
