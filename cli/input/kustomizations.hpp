#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/input/source_file.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate {

bool is_kustomization_file(const std::filesystem::path& file);
bool is_kustomization_folder(const std::filesystem::path& folder);

/// Nothing if the folder has no kustomization.
std::optional<std::filesystem::path> kustomization_in(const std::filesystem::path& folder);

/// Nothing for a file that is missing or malformed. If it is among the inputs, `read_manifests` reports the
/// fault.
std::vector<Document> documents_of_file(const std::filesystem::path& file);
/// For an entry of a list of patches, which holds its patch or names a file in the kustomization's folder.
std::vector<Document> documents_of_patch(const std::filesystem::path& folder, const Value& entry);

/// What kustomizations say of the files around them. Paths are the user's, below the root.
class Kustomizations {
 public:
  explicit Kustomizations(SourceRoot root) : root_(std::move(root)) {}

  /// Reads the kustomizations in the file's folder and above it, up to the top of the repository.
  void read_above(const std::filesystem::path& file);
  /// Reads the folder's kustomization, and all that it includes.
  void read_with_includes(const std::filesystem::path& folder);

  bool lists_as_patch(const std::filesystem::path& file) const;
  /// Whether the file lies below a kustomization and is no resource of any, as a patch does that is commented
  /// out.
  bool may_be_patch(const std::filesystem::path& file) const;
  /// The label of a kustomization that has the file among its resources, or empty.
  std::string including(const std::filesystem::path& file) const;
  /// The resources that are not folders.
  std::vector<std::string> resource_files() const;
  /// The label of a patch that gives the CRD a conversion webhook, or empty.
  std::string conversion_patch_for(std::string_view crd) const;

 private:
  /// False if the folder has been read before.
  bool read(const std::filesystem::path& folder);
  void read_patch(const std::filesystem::path& kustomization, const Value& entry);

  SourceRoot root_;
  std::set<std::filesystem::path> folders_read_;
  std::set<std::filesystem::path> folders_with_one_;
  /// Each with the label of its first kustomization.
  std::map<std::filesystem::path, std::string> resources_;
  std::set<std::filesystem::path> patches_;
  /// By the CRD's name, or by "" for a patch of every CRD.
  std::map<std::string, std::string, std::less<>> conversion_patches_;
};

}  // namespace crdgate
