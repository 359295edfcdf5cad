#pragma once

#include <string>
#include <vector>

#include "cli/input/source_file.hpp"

namespace crdgate {

struct RenderOptions {
  /// The flags that give these options, each after a space.
  std::string as_flags() const;

  bool enabled = false;
  /// For Helm's `--values` and `--set`.
  std::vector<std::string> values_files;
  std::vector<std::string> settings;
};

/// How to get from the user's paths to manifests.
struct InputOptions {
  SourceRoot root;
  std::vector<std::string> excludes;
  RenderOptions render;
  /// What to render a chart as: `NAMESPACE/NAME`, and a release such as "1.29". Either may be empty.
  std::string helm_release;
  std::string kube_version;
  bool allow_empty = false;
  /// Whether to fill in `Manifests::unrendered`.
  bool finds_unrendered = false;
};

}  // namespace crdgate
