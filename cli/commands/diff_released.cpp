#include "cli/commands/diff_released.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "cli/input/git_revision.hpp"
#include "cli/input/unrendered.hpp"

namespace crdgate {

ReleasedCrds::ReleasedCrds(const DiffOptions& options, InputOptions input, const OldAndNew& sides,
                           Results& results)
    : options_(options) {
  input.allow_empty = true;
  read(from_head_, options.head, input, results);
  const auto kept = copies_by_name(sides.after);
  const auto is_deleted = [&](const CrdManifest& old) { return !kept.contains(old.crd.name); };
  if (std::ranges::any_of(sides.before.crds, is_deleted)) read(from_base_, options.base, input, results);
}

void ReleasedCrds::read(Snapshot& snapshot, const std::string& followed_from, const InputOptions& input,
                        Results& results) const {
  // A path may have come and gone since the release.
  const GitRevision release(options_.released);
  std::optional<GitRevision> later;
  if (!followed_from.empty()) later.emplace(followed_from);
  std::vector<std::string> paths = options_.paths;
  const std::size_t absent = std::erase_if(paths, [&](const std::string& path) {
    return !release.has(path) && !(later ? later->has(path) : std::filesystem::exists(path));
  });
  OldAndNew sides = read_revisions(options_.released, followed_from, paths, input);
  // What only Helm or Kustomize would have made of the release is not known.
  const bool is_rendered = unrendered_changes(sides.before, sides.after).empty();
  snapshot.manifests = std::move(sides.before);
  snapshot.by_name = is_rendered && snapshot.manifests.complete ? copies_by_name(snapshot.manifests)
                                                                : std::map<std::string_view, Copies>();
  snapshot.is_whole = is_rendered && snapshot.manifests.complete && (absent == 0 || &snapshot == &from_head_);
  if (!is_rendered) {
    results.notes.emplace_back(
        "--released has no effect, since that revision differs in what only Helm or Kustomize can read; name the "
        "chart's or the kustomization's folder, with --render");
  }
  results.take_sources_and_errors(snapshot.manifests);
}

std::optional<LastRelease> ReleasedCrds::of(const CrdManifest& old, bool is_deleted) const {
  const Snapshot& snapshot = is_deleted ? from_base_ : from_head_;
  const auto copies = snapshot.by_name.find(old.crd.name);
  if (copies != snapshot.by_name.end())
    return LastRelease{options_.released, &copy_at_nearest_path(copies->second, old).crd};
  return snapshot.is_whole ? std::optional(LastRelease{options_.released}) : std::nullopt;
}

}  // namespace crdgate
