#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/manifests.hpp"

namespace crdgate {

/// Finds a suite's CRD in the folders around it. It parses only the files that mention the CRD, each once.
class NearbyCrds {
 public:
  explicit NearbyCrds(InputOptions options);

  /// The nearest manifests of that name: in the folder, or where a generator writes, or else below the folder
  /// and then below each one above it, as far as the root of the project. They live as long as this does.
  /// Throws FileError if a file that may hold a nearer one cannot be parsed.
  std::vector<const CrdManifest*> find(const std::filesystem::path& folder, std::string_view name);

  /// All the CRDs in a source. Throws FileError.
  const std::vector<CrdManifest>& crds_in(const SourceFile& source);

 private:
  std::vector<const CrdManifest*> find_below(const std::filesystem::path& folder, std::string_view name);
  const std::vector<SourceFile>& candidates_below(const std::filesystem::path& folder);

  InputOptions options_;
  /// The files that mention a CustomResourceDefinition, the shallowest first.
  std::map<std::filesystem::path, std::vector<SourceFile>> candidates_;
  /// By label.
  std::map<std::string, Manifests> parsed_;
};

}  // namespace crdgate
