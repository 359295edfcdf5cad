#include "cli/report/results.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/text.hpp"

namespace crdgate {

void Results::take_sources_and_errors(Manifests& manifests) {
  sources.merge(manifests.sources);
  std::ranges::move(manifests.errors, std::back_inserter(input_errors));
  manifests.errors.clear();
}

void Results::note_skipped_files(const Manifests& manifests) {
  const std::vector<std::string>& strays = manifests.stray_templates;
  if (!strays.empty()) {
    notes.push_back(fmt::format(
        "skipped {} outside any chart: {}. If a file is no template, put its value with {{{{ in quotes",
        count_of(strays.size(), "template"), printable(list_some(strays, 5))));
  }
  const std::size_t patches = manifests.skipped_patches.size();
  const std::size_t templates = manifests.skipped_templates.size() - strays.size();
  std::vector<std::string> counts;
  if (patches > 0) counts.push_back(fmt::format("{} Kustomize patch{}", patches, patches == 1 ? "" : "es"));
  if (templates > 0) counts.push_back(count_of(templates, "Helm template"));
  if (counts.empty()) return;
  notes.push_back(
      fmt::format("skipped {}. To check the result of rendering, name the kustomization's or the chart's "
                  "folder, with --render",
                  join_in_words(counts)));
}

std::string note_on_release(std::optional<Release> release) {
  return release > newest_release
             ? fmt::format("Kubernetes {} is newer than this crdgate knows, so it was checked as {}",
                           release->str(), newest_release.str())
             : "";
}

void Results::note_unknown_release(std::optional<Release> release) {
  if (std::string note = note_on_release(release); !note.empty()) notes.push_back(std::move(note));
}

std::string_view Results::path_of(std::string_view label) const {
  const auto found = sources.find(label);
  return found != sources.end() ? std::string_view(found->second.path) : std::string_view();
}

}  // namespace crdgate
