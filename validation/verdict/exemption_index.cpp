#include "validation/verdict/exemption_index.hpp"

#include <algorithm>

#include "validation/verdict/path_patterns.hpp"
#include "validation/verdict/policy.hpp"

namespace crdgate {
namespace {

bool is_plain_name(std::string_view pattern) {
  return pattern.find_first_of("*?[\\") == std::string_view::npos;
}

bool is_plain_path(std::string_view pattern) {
  return is_plain_name(pattern) && pattern.starts_with('/') && !pattern.ends_with('/');
}

std::vector<std::string> index_keys_of(const Exemption& exemption) {
  if (!exemption.changes.empty()) return exemption.changes;
  if (!exemption.files.empty() && std::ranges::all_of(exemption.files, is_plain_path)) return exemption.files;
  if (!exemption.crds.empty() && std::ranges::all_of(exemption.crds, is_plain_name)) return exemption.crds;
  return {""};
}

}  // namespace

ExemptionIndex::ExemptionIndex(std::span<const Exemption> exemptions) {
  for (std::size_t place = 0; place < exemptions.size(); ++place) {
    for (std::string& key : index_keys_of(exemptions[place])) places_.emplace(std::move(key), place);
  }
}

std::vector<std::size_t> ExemptionIndex::candidates(const Finding& finding, std::string_view file) const {
  std::vector<std::size_t> places;
  const auto add = [&](std::string_view key) {
    for (auto [entry, end] = places_.equal_range(key); entry != end; ++entry) places.push_back(entry->second);
  };
  add("");
  if (!finding.fingerprint.empty()) add(finding.fingerprint);
  add(finding.crd);
  const std::string rooted = rooted_path(file);
  for (std::string_view path = rooted; !path.empty(); path = path.substr(0, path.rfind('/'))) add(path);
  std::ranges::sort(places);
  return places;
}

}  // namespace crdgate
