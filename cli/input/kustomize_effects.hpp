#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace crdgate {

/// What a kustomization, with all that it includes, does to CRDs, as far as its files tell without Kustomize.
struct KustomizeEffects {
  struct IncludedCrd {
    std::string name;
    std::filesystem::path file;
    std::string content;
  };

  std::vector<IncludedCrd> crds;
  /// What may bring further CRDs: remote or unreadable resources, charts and generators.
  std::vector<std::string> unread_sources;
  /// Each patch, replacement, transformer and unknown setting that may change a CRD, in order, with the files
  /// that it names. It errs towards too much.
  std::string edits;
};

KustomizeEffects effects_of_kustomization(const std::filesystem::path& file);

}  // namespace crdgate
