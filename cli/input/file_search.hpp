#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "cli/input/input_options.hpp"

namespace crdgate {

struct FoundFile {
  /// As the user would write it, or `-`.
  std::string path;
  /// The user named it, rather than a folder above it.
  bool is_named;
  /// Why a folder or a special file cannot be read, if this is one.
  std::string error;
};

/// What to find below a folder, besides the YAML and JSON files.
struct SearchScope {
  bool other_files = false;
  /// What has a name that starts with a dot, but for the files that git and macOS keep in a folder.
  bool hidden_files = false;
};

bool has_manifest_extension(const std::filesystem::path& file);

/// As `crd.yaml.in` and `crd.yaml.j2` have, from which another tool makes a manifest. An editor's or a
/// merge's leftover has not.
bool has_template_extension(const std::filesystem::path& file);

/// The paths that are not folders, and the YAML and JSON files below those that are, each only once.
std::vector<FoundFile> find_files(std::span<const std::string> paths, const InputOptions& options,
                                  SearchScope scope = {});

}  // namespace crdgate
