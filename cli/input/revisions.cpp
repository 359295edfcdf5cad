#include "cli/input/revisions.hpp"

#include <algorithm>
#include <future>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "cli/input/git_revision.hpp"
#include "cli/input/read_manifests.hpp"
#include "validation/document/text.hpp"
#include "validation/verdict/path_patterns.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

/// The names of the CRDs that only the new side has.
std::set<std::string_view> created_crds(const OldAndNew& sides) {
  std::set<std::string_view> names;
  for (const CrdManifest& manifest : sides.after.crds) names.insert(manifest.crd.name);
  for (const CrdManifest& manifest : sides.before.crds) names.erase(manifest.crd.name);
  return names;
}

/// Whether a file that could not be read has the name of one of these CRDs in it, or is named as that CRD's
/// file is.
bool may_have_held(const SourceFile& unread, const std::set<std::string_view>& names,
                   const Manifests& manifests) {
  return std::ranges::any_of(manifests.crds, [&](const CrdManifest& manifest) {
    return names.contains(manifest.crd.name) &&
           (unread.bytes.find(manifest.crd.name) != std::string::npos ||
            fs::path(unread.path).filename() == fs::path(manifest.file).filename());
  });
}

/// A CRD that git does not track looks new at every comparison, whatever has changed in it.
void refuse_crds_outside_git(OldAndNew& sides) {
  std::set<std::string_view> untracked = created_crds(sides);
  if (untracked.empty()) return;
  const std::vector<std::string> outside = paths_outside_git();
  for (const CrdManifest& manifest : sides.after.crds) {
    const std::string path = portable_path(manifest.file);
    if (std::ranges::none_of(outside, [&](const std::string& folder) {
          return folder == "." || is_at_or_below(path, folder);
        }))
      untracked.erase(manifest.crd.name);
  }
  std::set<std::string_view> files;
  for (const CrdManifest& manifest : sides.after.crds) {
    if (!untracked.contains(manifest.crd.name) || !files.insert(manifest.file).second) continue;
    sides.before.add_error(
        {.file = manifest.file,
         .cause =
             "git ignores this file, or it lies in another repository, so the base has nothing to compare its CRDs with. Commit it, leave it out with --exclude, or use `crdgate diff OLD NEW`"});
  }
}

class RevisionReader {
 public:
  RevisionReader(const std::string& base, const std::string& head, const InputOptions& options)
      : base_(base), at_base_(options), at_head_(options) {
    at_base_.root = base_.root();
    if (!head.empty()) at_head_.root = head_.emplace(head).root();
  }

  OldAndNew read(std::span<const std::string> given) {
    std::vector<std::string> new_paths;
    std::vector<std::string> old_paths;
    for (const std::string& path : given) {
      if (base_.has(path)) old_paths.push_back(portable_path(path));
      if (head_has(path)) new_paths.push_back(portable_path(path));
      if (!base_.has(path) && !head_has(path))
        throw std::runtime_error(fmt::format("neither side has the path {}", quote(path)));
    }
    if (head_) copy_out(*head_, new_paths);
    OldAndNew sides;
    for (const std::string& path : new_paths) {
      const std::string former = base_.has(path) || is_file_at_head(path) ? "" : former_folder_of(path);
      if (former.empty()) continue;
      old_paths.push_back(former);
      sides.notes.push_back(fmt::format("{} has moved, and was compared with {}", printable(path),
                                        printable(base_.root().source_at(former).label)));
    }
    auto after = std::async(std::launch::async, [&] { return read_manifests(new_paths, at_head_); });
    copy_out(base_, old_paths);
    sides.before = read_manifests(old_paths, at_base_);
    sides.after = after.get();
    add_moved_crds(sides);
    refuse_absent_submodules({given.begin(), given.end()}, sides);
    refuse_broken_links(old_paths, sides);
    if (!head_) refuse_crds_outside_git(sides);
    return sides;
  }

 private:
  bool head_has(const std::string& path) const {
    std::error_code ignored;
    return head_ ? head_->has(path) : fs::exists(path, ignored);
  }

  bool is_file_at_head(const std::string& path) const {
    std::error_code ignored;
    return fs::is_regular_file(at_head_.root.on_disk(path), ignored);
  }

  void copy_out(GitRevision& revision, std::vector<std::string> paths) const {
    std::ranges::copy_if(at_base_.render.values_files, std::back_inserter(paths),
                         [&](const std::string& file) { return revision.contains(file); });
    revision.copy_out(paths, at_base_.render.enabled);
  }

  /// The base's YAML and JSON files whose path the head lacks. No other file can have moved.
  std::vector<std::string> vanished_files() const {
    std::vector<std::string> files = base_.manifest_files();
    const std::vector<std::string> of_head = head_ ? head_->manifest_files() : std::vector<std::string>();
    const std::set<std::string> kept(of_head.begin(), of_head.end());
    std::erase_if(files,
                  [&](const std::string& file) { return head_ ? kept.contains(file) : head_has(file); });
    return files;
  }

  /// The folder that has lost most of the files which this one has gained. Empty if none has lost half.
  std::string former_folder_of(const std::string& folder) const {
    const std::vector<std::string> vanished = vanished_files();
    const std::vector<FoundFile> files = find_files({&folder, 1}, at_head_);
    std::map<std::string, std::size_t> votes;
    for (const FoundFile& file : files) {
      const std::string end = "/" + fs::path(file.path).lexically_relative(folder).string();
      for (const std::string& old : vanished) {
        if (old.ends_with(end)) ++votes[old.substr(0, old.size() - end.size())];
      }
    }
    const auto best = std::ranges::max_element(votes, {}, [](const auto& entry) { return entry.second; });
    return best != votes.end() && 2 * best->second >= files.size() ? best->first : "";
  }

  /// Without this, moving a CRD's file would hide every change to it.
  void add_moved_crds(OldAndNew& sides) {
    const std::set<std::string_view> unmatched = created_crds(sides);
    if (unmatched.empty()) return;
    const std::vector<std::string> files = vanished_files();
    base_.copy_out(files, false);
    Manifests vanished = read_manifests(files, {.root = base_.root(), .excludes = at_base_.excludes});
    for (InputError& error : vanished.errors) {
      if (may_have_held(vanished.sources.at(error.file), unmatched, sides.after))
        sides.before.add_error(std::move(error));
    }
    for (CrdManifest& manifest : vanished.crds) {
      if (!unmatched.contains(manifest.crd.name) || manifest.crd.group.empty()) continue;
      sides.notes.push_back(fmt::format("{} has moved, and was compared with {}",
                                        printable(manifest.crd.name), printable(manifest.file)));
      sides.before.sources.insert(vanished.sources.extract(manifest.file));
      sides.before.crds.push_back(std::move(manifest));
    }
  }

  /// A submodule that neither side can read hides no change only if both have it at the same commit.
  void refuse_absent_submodules(const std::vector<std::string>& paths, OldAndNew& sides) const {
    const AbsentSubmodules at_base = base_.absent_submodules(paths);
    const AbsentSubmodules at_head =
        head_ ? head_->absent_submodules(paths) : submodules_not_checked_out(paths);
    const auto refuse = [&](const AbsentSubmodules& absent, const AbsentSubmodules& on_other_side,
                            const SourceRoot& root, Manifests& side) {
      for (const auto& [path, commit] : absent) {
        const auto other = on_other_side.find(path);
        if ((other != on_other_side.end() && other->second == commit) ||
            matches_any_file(at_base_.excludes, path))
          continue;
        side.add_error(
            {.file = root.source_at(path).label,
             .cause = fmt::format(
                 "this clone lacks the submodule's commit {1}, so it was not compared. Leave it out with --exclude, or run: git submodule update --init --recursive && git -C {0} fetch origin {1}",
                 shell_word(printable(path)), commit)});
      }
    };
    refuse(at_base, at_head, at_base_.root, sides.before);
    refuse(at_head, at_base, at_head_.root, sides.after);
  }

  /// Nothing tells what such a link led to at the base. That matters if the new side has manifests there.
  void refuse_broken_links(const std::vector<std::string>& paths, OldAndNew& sides) const {
    for (const std::string& link : base_.broken_links(paths)) {
      std::error_code ignored;
      const fs::path at_head = at_head_.root.on_disk(link);
      const bool is_read = fs::is_directory(at_head, ignored) ||
                           (has_manifest_extension(link) && fs::exists(at_head, ignored));
      if (!is_read || find_files({&link, 1}, at_head_).empty()) continue;
      sides.before.add_error(
          {.file = base_.root().source_at(link).label,
           .cause =
               "this link leads to something that the revision does not hold, so it was not compared. Leave it out with --exclude, or use `crdgate diff OLD NEW`"});
    }
  }

  GitRevision base_;
  std::optional<GitRevision> head_;
  InputOptions at_base_;
  InputOptions at_head_;
};

}  // namespace

OldAndNew read_revisions(const std::string& base, const std::string& head, std::span<const std::string> paths,
                         const InputOptions& options) {
  if (std::ranges::count(paths, "-") > 0)
    throw std::runtime_error("--base takes paths in a git repository, not standard input");
  OldAndNew sides = RevisionReader(base, head, options).read(paths);
  if (!options.allow_empty && sides.before.crds.empty() && sides.before.complete)
    require_a_crd(sides.after, paths);
  return sides;
}

}  // namespace crdgate
