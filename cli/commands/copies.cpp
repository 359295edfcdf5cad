#include "cli/commands/copies.hpp"

#include <algorithm>

#include "cli/input/files.hpp"
#include "validation/document/text.hpp"

namespace crdgate {

std::map<std::string_view, Copies> copies_by_name(const Manifests& manifests) {
  std::map<std::string_view, Copies> copies;
  for (const CrdManifest& manifest : manifests.crds) copies[manifest.crd.name].push_back(&manifest);
  return copies;
}

bool has_same_spec(const CrdManifest& a, const CrdManifest& b) {
  return has_same_spec(*a.crd.document, *b.crd.document);
}

Copies distinct_copies(const Copies& copies) {
  Copies distinct;
  for (const CrdManifest* copy : copies) {
    const auto agrees = [&](const CrdManifest* earlier) { return has_same_spec(*earlier, *copy); };
    if (std::ranges::none_of(distinct, agrees)) distinct.push_back(copy);
  }
  return distinct;
}

const CrdManifest& copy_at_nearest_path(const Copies& copies, const CrdManifest& manifest) {
  const auto own = split(manifest.file, '/');
  return **std::ranges::max_element(copies, {}, [&](const CrdManifest* copy) {
    const auto other = split(copy->file, '/');
    const auto is_shared = [&](std::string_view part) { return std::ranges::count(other, part) > 0; };
    return std::pair(
        std::mismatch(own.rbegin(), own.rend(), other.rbegin(), other.rend()).first - own.rbegin(),
        std::ranges::count_if(own, is_shared));
  });
}

std::string location_of(const CrdManifest& manifest) {
  return format_location(manifest.file, manifest.crd.source.position());
}

}  // namespace crdgate
